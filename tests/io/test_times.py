import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earthfit.errors import InputError
from earthfit.io.cells import text_cells
from earthfit.io.tables import Table
from earthfit.io.times import find_stamps, is_time_name
from earthfit.options import TableOptions

EXPECTED = np.array(["2020-01-31T23:30", "2020-02-01T00:00", "2020-02-01T13:30"], "datetime64[s]")


def stamps(header, *rows, **options):
    text = "\n".join([f"{header};value", *(f"{row};1.5" for row in rows)]) + "\n"
    table = Table(text_cells(text, "site.csv"), TableOptions(**options), is_time_name)
    return find_stamps(table)


@pytest.mark.parametrize(
    "spelling",
    [
        "time|2020-01-31 23:30|2020-01-31 24:00|2020-02-01 13:30",
        "Time|2020-01-31T23:30:00.000|2020-02-01|2020-02-01T13:30:00",
        "TIMESTAMP|202001312330|202002010000|202002011330",
        "datetime|20200131-23:30|20200201-00:00|20200201-13:30",
        "YEAR;DOY;HRMIN|2020;31;2330|2020;32;0|2020;32;1330",
        "yyyy;MM;dd;hh;mm|2020;1;31;23;30|2020;2;1;0;0|2020;2;1;13;30",
        "Year;Day;Time|2020;31;2330|2020;31;2400|2020;32;1330",
        "time|31-jan-2020\u00a011:30\u202fPM|1-feb-2020\u00a012:00\u202fAM|1-feb-2020 1:30\u202fPM",
        "valid|20200131T2330|20200201T0000|20200201T1330",
        "when|31.01.2020 23:30|01.02.2020 00:00|01.02.2020 13:30",
        "time|1/31/2020 11:30 PM|2/1/2020 12:00 AM|2/1/2020 1:30:00 pm",
        "time|31-Jan-2020 23:30|1-Feb-2020 0:00|1-Feb-2020 13:30",
        "时间|2020年1月31日23时30分|2020年2月1日 0时|2020年2月1日 13:30",
        "date;time|2020/1/31;23:30|2020/1/31;24:00|2020/2/1;13:30:00",
        "Date;HHMM|20200131;2330|20200201;0|20200201;1330",
        "date;hour|2020-01-31 00:00;23.5|2020-02-01 00:00;0|2020-02-01 00:00;13.5",
        "Year;Mon;Day;Hour;Min|2020;1;31;23;30|2020;1;31;24;0|2020;Feb;1;13;30",
        "年;月;日;时;分|2020;1;31;23;30|2020;2;1;0;0|2020;2;1;13;30",
        "Year;DoY;Hour|2020;31;23.5|2020;32;0|2020;32;13.5",
        "year;doy|2020;31.9792|2020;32|2020;32.5625",
    ],
)
def test_every_spelling_gives_the_same_times(spelling):
    found = stamps(*spelling.split("|"))
    assert found.times.tolist() == EXPECTED.tolist()
    assert np.isnan(found.offsets).all()


@pytest.mark.parametrize(
    "spelling",
    [
        "time|2020-01-31T23:30Z|2020-02-01T08:00+08:00|2020-02-01 10:00-0330",
        "time (UTC+1)|2020-02-01 00:30|2020-02-01 01:00|2020-02-01 14:30",
        "时间(北京时)|2020-02-01 07:30|2020-02-01 08:00|2020-02-01 21:30",
        "datetime_utc|2020-01-31 23:30|2020-02-01 00:00|2020-02-01 13:30",
    ],
)
def test_a_stated_zone_overrules_the_assumed_one(spelling):
    assert stamps(*spelling.split("|")).in_zone(0, assumed=5).tolist() == EXPECTED.tolist()


def test_day_and_month_are_never_guessed():
    rows = ["01/01/2020 10:00", "01/02/2020 10:00", "01/03/2020 10:00"]
    with pytest.raises(InputError, match="--date-order"):
        stamps("time", *rows)
    assert str(stamps("time", *rows, date_order="mdy").times[-1]) == "2020-01-03T10:00:00"


@pytest.mark.parametrize(
    ("spelling", "message"),
    [
        ("time|2020-01-01 10:00|2020-01-01 25:00|2020-01-01 12:00", "line 3.*time of day"),
        ("time|2020-01-01 10:00|2020-02-30 11:00|2020-03-01 12:00", "line 3.*not a date"),
        ("time|31/01/20 10:00|31/01/20 11:00", "four-digit year"),
        ("year;month;day|2021;2;28|2021;2;29", "line 3.*2021-2-29"),
        ("date;hour|2020-01-01;23|2020-01-01;27", "line 3.*time of day"),
        ("depth|1|2", "no column of dates"),
    ],
)
def test_a_bad_time_is_named(spelling, message):
    with pytest.raises(InputError, match=message):
        stamps(*spelling.split("|"))


def test_a_row_without_its_hour_has_no_time():
    found = stamps("date;hour", "2020-01-01;1", "2020-01-01;NA", "2020-01-01;3")
    assert np.isnat(found.times).tolist() == [False, True, False]


@given(
    st.lists(st.datetimes().filter(lambda t: 1800 < t.year < 3000), min_size=2, max_size=4),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%Y%m%d%H%M%S", "%d %b %Y %I:%M:%S %p"]),
)
def test_written_times_come_back(moments, spelling):
    found = stamps("time", *(moment.strftime(spelling) for moment in moments))
    assert found.times.tolist() == [moment.replace(microsecond=0) for moment in moments]


def test_dates_saved_as_a_count_of_days_are_named_as_such():
    with pytest.raises(InputError, match=r"line 2.*'43831\.5' seems to count days"):
        stamps("Date", "43831.5", "43832.5")


@pytest.mark.parametrize("header", ["Tag;hour", "date;Uhrzeit"])
def test_naming_the_date_or_the_clock_keeps_the_other(header):
    text = f"{header};value\n2020-01-31;23:30;1\n2020-02-01;00:00;1\n2020-02-01;13:30;1\n"
    table = Table(text_cells(text, "site.csv"), TableOptions(), is_time_name)
    named = next(column for column in (0, 1) if not is_time_name(table.names[column]))
    np.testing.assert_array_equal(find_stamps(table, named).times, EXPECTED)


def test_numbers_between_the_header_and_the_data_are_not_left_out_unsaid():
    text = "time,a,b\nheight,10,20\n2020-01-01,1,2\n2020-01-02,3,4\n"
    table = Table(text_cells(text, "site.csv"), TableOptions(), is_time_name)
    assert table.assumptions == ["site.csv: the row 'height 10 20' below the header is not data."]


def test_an_offset_may_be_followed_by_the_word_utc():
    found = stamps("time", "2020-01-31 23:30:00 +0000 UTC", "2020-02-01 00:00:00 +0100 UTC")
    assert found.times.tolist() == EXPECTED[:2].tolist()
    assert found.offsets.tolist() == [0, 1]


@pytest.mark.parametrize(
    "text",
    [
        "latitude,longitude,elevation,timezone\n52.5,13.4,38.0,GMT\n\ntime,v\n"
        "2020-01-31T23:30,1\n2020-02-01T00:00,2\n2020-02-01T13:30,3\n",
        "#YY  MM DD hh mm WSPD\n#yr  mo dy hr mn m/s\n"
        "2020 01 31 23 30 4.1\n2020 02 01 00 00 4.2\n2020 02 01 13 30 4.3\n",
        "STATIONS_ID;MESS_DATUM;F\n433;202001312330;1\n433;202002010000;2\n433;202002011330;3\n",
    ],
    ids=["Open-Meteo", "NDBC", "DWD"],
)
def test_a_providers_layout_gives_the_same_times(text):
    table = Table(text_cells(text, "site.csv"), TableOptions(), is_time_name)
    assert find_stamps(table).times.tolist() == EXPECTED.tolist()
