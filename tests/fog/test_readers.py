import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earthfit import fog
from earthfit.errors import InputError
from earthfit.fog.options import ReadOptions
from earthfit.fog.readers import read_region, read_stations
from earthfit.io.inputs import Inputs
from earthfit.report.formats import csv_bytes


def isd_line(time="202001020600", kind="FM-15", visibility="000400", air="+0050", more=""):
    return (
        f"0000123456999992{time[1:]}4+52000+005000{kind}+001099999V020"
        f"0901N00211000301CN{visibility}199{air}1+00401102001{more}\n"
    )


METAR = "EHAM 020600Z 09004KT 0400 R18/0550N FG VV001 05/04 Q1020 TEMPO 0100"
# Each made-up sample is of 06:00 UTC on 2 January 2020: 400 m, 5 °C, and about 2 m/s from the east.
SAMPLES = {
    "KNMI hourly": "# STN,YYYYMMDD,HH,DD,FF,T,RH,VV,U\n\n"
    "  348,20200102, 6,90,20,50,-1, 4,93\n",
    "Iowa Mesonet": "station,valid,tmpf,relh,drct,sknt,vsby\n"
    "EHAM,2020-01-02 06:00,41,93,90,4,0.25\n",
    "NOAA ISD": isd_line(),
    "NOAA ISD (CSV)": 'STATION,DATE,WND,VIS,TMP,DEW\n1,2020-01-02T06:00:00,"090,1,N,0021,1",'
    '"000400,1,9,9","+0050,1","+0040,1"\n',
    "NOAA GHCNh": "STATION|DATE|temperature|temperature_Quality_Code|relative_humidity|"
    "wind_direction|wind_speed|visibility\nA|2020-01-02T06:00:00|5|1|93|90|2.1|0.4\n",
    "NOAA LCD v1": "STATION,DATE,HourlyDryBulbTemperature,HourlyRelativeHumidity,"
    "HourlyVisibility,HourlyWindDirection,HourlyWindSpeed\n"
    "722,2020-01-02T07:00:00,41s,93,0.25V,90,5\n",
    "NOAA LCD v2": "STATION,DATE,HourlyDryBulbTemperature,HourlyRelativeHumidity,"
    "HourlyVisibility,HourlyWindDirection,HourlyWindSpeed\n"
    "USW1,2020-01-02T07:00:00,5,93,0.4,90,2.1\n",
    "Environment Canada": "Climate ID,Date/Time (LST),Temp (°C),Rel Hum (%),Wind Dir (10s deg),"
    "Wind Spd (km/h),Visibility (km)\n11,2020-01-02 07:00,5,93,9,7,0.4\n",
    "DWD": "STATIONS_ID;MESS_DATUM;V_VV;TT_TU;RF_TU;F;D;eor\n 17;2020010206;400;5;93;2;90;eor\n",
    "CMA export": "Station_Id_C Year Mon Day Hour TEM RHU WIN_S_Avg_2mi WIN_D_Avg_2mi VIS GST \n"
    "58044 2020 1 2 6 5 93 2 90 400 999999 \n",
    "Chinese table": "站号,时间,气温(℃),相对湿度,风速,风向,能见度(m)\n"
    "58044,2020-01-02 07:00,5,93,2,东,400\n",
    "Met Éireann": "date,ind,temp,ind,vappr,rhum,ind,wdsp,ind,wddir,vis\n"
    "02-jan-2020 06:00,0,5,0,8,93,2,4,2,90,400\n",
    "rp5": '# Weather station A\n"Local time in A";"T";"Po";"Pa";"U";"DD";"Ff";"VV"\n'
    '"2020-01-02 07:00";"5.0";"750.1";"0.2";"93";"Wind blowing from the east";"2";"0.4";\n',
    "METAR text": f"202001020600 METAR {METAR}=\n",
    "table": "time,vis (km),temp (K),rh,ws (kt),wd\n2020-01-02T06:00Z,0.4,278.15,93,4,E\n",
}  # fmt: skip
PLAIN = """station,time,visibility (m),temperature (degC),humidity (%),wind speed (m/s)
a,2020-01-01T22:00,12000,3.5,88,2.5
a,2020-01-01T23:00,950,2.5,97,1.5
a,2020-01-02T00:00,50,1.5,100,0.5
a,2020-01-02T01:00,,-0.5,100,0.1
a,2020-01-13T02:00,9999,1.2,99,1.1
"""


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_weather(name, write):
    found = fog.inspect(write("a.txt", SAMPLES[name]), utc_offset=1)
    (row,) = found.table.to_dict("records")
    assert found.overview["Formats"] == f"{name}: 1"
    assert row["time"] == pd.Timestamp("2020-01-02 06:00Z")
    assert row["visibility_min"] == pytest.approx(400, abs=3)
    assert (row["air_temperature"], row["wind_direction"]) == (5, 90)
    assert row["relative_humidity"] == pytest.approx(93, abs=0.5)
    assert row["wind_speed"] == pytest.approx(2, abs=0.25)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_table_as_read_is_read_back(name, write, read):
    table = read(SAMPLES[name], utc_offset=1)
    pd.testing.assert_frame_equal(read(csv_bytes(table), "b.csv"), table, check_dtype=False)


def test_a_table_as_people_save_it(resave, read):
    pd.testing.assert_frame_equal(fog.inspect(resave(PLAIN)).table, read(PLAIN))


def test_a_knmi_file_as_people_save_it(resave, read):
    text = "STN,YYYYMMDD,HH,T,VV\n" + "".join(f"348,20200102,{h},-5,{h}\n" for h in range(20, 25))
    table = fog.inspect(resave(text)).table
    pd.testing.assert_frame_equal(table, read(text))
    assert table["time"].iloc[-1] == pd.Timestamp("2020-01-03 00:00Z")


@pytest.mark.parametrize(
    ("group", "bounds"),
    [
        ("0000", (0, 50)), ("0800NE", (800, 900)), ("9999NDV", (10_000, np.inf)),
        ("CAVOK", (10_000, np.inf)), ("M1/4SM", (0, 402)), ("1 3/4SM", (2816, 3219)),
        ("////", (np.nan, np.nan)),
    ],
)  # fmt: skip
def test_a_coded_visibility_is_an_interval_and_never_the_trend(group, bounds, read):
    table = read(f"EHAM 020600Z VRB01KT {group} 05/04 Q1020 BECMG 0300=\n", month="2020-01")
    np.testing.assert_array_equal(table[["visibility_min", "visibility_max"]].iloc[0], bounds)


def test_a_bulletin_turns_the_month_and_takes_corrections(read):
    lines = ["312300Z 0400", "010000Z 0500", "010000Z COR 0600"]
    text = "".join(f"\x01\r\r\nEHAM {line}\n   05/04=\n" for line in lines)
    table = read(text, month="2019-12")
    assert table["visibility_min"].tolist() == [400, 600]
    assert table["time"].iloc[1] == pd.Timestamp("2020-01-01 00:00Z")
    with pytest.raises(InputError, match="--month"):
        read(text)


@pytest.mark.parametrize("header", ["station,valid,tmpf,vsby", "site,time,temp_f,Visibility (mi)"])
def test_metres_that_went_through_miles_keep_their_class(header, read):
    rows = [f"LEST,2020-01-02 0{n}:00,41,{v}" for n, v in enumerate([0.62, 0.31, 0.12, 6.21])]
    table = read("\n".join([header, *rows]))
    assert table["visibility_min"].tolist() == [1000, 500, 200, 10_000]


def test_isd_leaves_out_summaries_and_asks_the_report_what_zero_means(read):
    zero = isd_line(visibility="000000", air="-0012", more="REMMET KXYZ 020600Z M1/4SM FG")
    table = read(zero + isd_line("202001020700", "SOD  "))
    assert table[["visibility_min", "visibility_max", "air_temperature"]].to_numpy().tolist() == [
        [0, 402, -1.2]
    ]
    with pytest.raises(InputError, match="line 2"):
        read(zero + isd_line()[:60])


def test_files_merge_in_any_order_and_gross_errors_are_counted(write):
    header = "STATIONS_ID;MESS_DATUM;{};eor\n"
    paths = [
        write("v.txt", header.format("V_VV") + "1;2020010206;400;eor\n1;2020010207;-999;eor\n"),
        write("t.txt", header.format("TT_TU") + "1;2020010207;90;eor\n1;2020010206;5;eor\n"),
    ]
    found = fog.inspect(paths)
    pd.testing.assert_frame_equal(found.table, fog.inspect(paths[::-1]).table)
    values = found.table[["visibility_min", "air_temperature"]]
    np.testing.assert_array_equal(values, [[400, 5], [np.nan, np.nan]])
    assert "air temperature: 1" in found.overview["Cleaning"]


def test_spellings_of_a_station_merge(read):
    rows = [f"{name},2020-01-01 0{n}:00,400" for n, name in enumerate(["01766", "1766.0", "1766"])]
    assert read("\n".join(["station,time,vis", *rows]))["station"].tolist() == ["01766"] * 3


def test_a_ceiling_may_have_a_mark_between_thousands(read):
    text = 'station,valid,vsby,skyc1,skyl1\nA,2020-01-01 00:00,0.25,OVC,"2,500.00"\n'
    assert read(text)["ceiling"].item() == 762


def test_a_calm_is_not_north(read):
    table = read("time,visibility (m),ws,wd\n2020-01-01 00:00,1,0,0\n2020-01-01 01:00,1,3,360\n")
    np.testing.assert_array_equal(table["wind_direction"], [np.nan, 360])


def test_any_table_is_read_with_a_mapping_and_doubts_are_refused(read):
    text = "when,Sicht\n2020-01-02 08:00,0.4\n2020-01-02 09:00,12\n"
    columns = ["time=when", "visibility=Sicht"]
    table = read(text, column=columns, unit="visibility=km", utc_offset=2)
    assert table["visibility_min"].tolist() == [400, 12_000]
    assert table["time"].iloc[0].hour == 6
    with pytest.raises(InputError, match="--unit visibility=km"):
        read(text, column=columns)
    with pytest.raises(InputError, match="--utc-offset"):
        read(SAMPLES["NOAA LCD v2"])


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n\0\0", b"a,b\n1,2\n", b"time,vis\n"])
def test_what_holds_no_reports_is_refused(content, read):
    with pytest.raises(InputError, match=r"a\.txt"):
        read(content)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=25)
@given(place=st.floats(0, 1), cut=st.integers(0, 9), junk=st.text('09-+., /"\nMZé', max_size=4))
def test_damage_gives_a_message_or_possible_weather(name, read, place, cut, junk):
    text = SAMPLES[name]
    start = int((1 - place**2) * len(text))
    with contextlib.suppress(InputError):
        table = read(text[:start] + junk + text[start + cut :], utc_offset=1)
        assert not (table["visibility_min"] > table["visibility_max"]).any()
        assert not (table["air_temperature"].abs() > 90).any()


def column_of(header, values, **others):
    times = pd.date_range("2020-01-01", periods=len(values), freq="h", tz="UTC")
    return pd.DataFrame({"time": times, header: values} | others)


@pytest.mark.parametrize(
    ("header", "written", "variable", "expected"),
    [
        ("vis_km", 0.4, "visibility_min", 400),
        ("能见度/m", 60, "visibility_min", 60),
        ("能见度km", 60, "visibility_min", 60_000),
        ("temp_F", 41, "air_temperature", 5),
        ("气温/℃", 5, "air_temperature", 5),
        ("relative_humidity_2m (%)", 93, "relative_humidity", 93),
        ("wind_speed_ms", 2, "wind_speed", 2),
        ("风速(级)", 2, "wind_speed", 2.5),
        ("wind direction", "north-northeast", "wind_direction", 22.5),
        ("cloud (percent)", 50, "cloud_cover", 4),
        ("cloud", 0.5, "cloud_cover", 4),
        ("cloud", 1, "cloud_cover", 1),
        ("cloud", 10, "cloud_cover", 8),
    ],
)
def test_a_header_gives_its_unit_in_many_ways(header, written, variable, expected):
    assert fog.inspect(column_of(header, [written])).table[variable].item() == expected


def test_a_word_after_a_name_is_no_unit():
    table = fog.inspect(column_of("rain_pm", [3.0], vis_m=400)).table
    assert "precipitation" not in table


def test_the_unit_of_visibility_is_guessed_only_beyond_doubt():
    def first(values, **others):
        return fog.inspect(column_of("能见度", values, **others)).table["visibility_min"][0]

    assert first([30, 20], 湿度=[60, 95]) == 30_000
    assert first([0.3, 20], 湿度=99) == 300
    assert first([60, 900]) == 60
    with pytest.raises(InputError, match="kilometres or metres"):
        first([60, 50], 湿度=99)
    with pytest.raises(InputError, match="tenths of a kilometre"):
        first([2, 150, 300] * 100)
    with pytest.raises(InputError, match=r"--unit visibility=m\.$"):
        fog.inspect(column_of("vis", [50] * 99 + [20_000]))


def test_a_code_that_is_kept_is_not_called_missing():
    found = fog.inspect(column_of("vis_m", [200, 500, 9999, -999]))
    np.testing.assert_array_equal(found.table["visibility_min"], [200, 500, 9999, np.nan])
    assert "9999" not in " ".join(found.assumptions)


def test_winds_too_strong_for_metres_per_second_need_a_unit():
    table = column_of("windspeed", [18] * 800, gust=36)
    with pytest.raises(InputError, match="--unit wind_speed=km/h"):
        fog.inspect(table)
    speeds = fog.inspect(table, unit="wind_speed=km/h").table[["wind_speed", "wind_gust"]]
    assert speeds.iloc[0].tolist() == [5, 10]


def test_a_windy_site_in_earthfits_own_headers_or_a_storm_needs_no_unit():
    summit = column_of("wind_speed", [14.0] * 800, visibility=5000, air_temperature=2)
    storm = column_of("ws", [14.0] * 800).assign(
        time=pd.date_range("2020-01-01", periods=800, freq="10min")
    )
    for table in (summit, storm):
        assert set(fog.inspect(table).table["wind_speed"]) == {14}


@pytest.mark.parametrize(
    ("written", "oktas"),
    [
        ([9, 9, 4, 0] * 5, [8, 8, 4]),
        ([10, 5] + [0] * 30, [8, 4, 0]),
        ([100, 50] + [0] * 30, [8, 4, 0]),
        ([1.0001, 0.5, 0], [8, 4, 0]),
    ],
)
def test_cloud_cover_is_read_under_a_hidden_sky_and_in_a_desert(written, oktas):
    assert fog.inspect(column_of("cloud", written)).table["cloud_cover"][:3].tolist() == oktas


def test_options_for_ones_own_table_spoil_no_other_format(write):
    own = Inputs.of(write("a.csv", "time,Sicht,ws\n2020-01-02T06:00Z,0.4,7.2\n"))
    knmi = Inputs.of(write("b.txt", SAMPLES["KNMI hourly"]))
    options = ReadOptions(unit=["visibility=km", "wind_speed=km/h"], column=["visibility=Sicht"])
    together = read_stations(Inputs.joined([own, knmi]), options)
    readings = [*read_region(own, [knmi], options), *read_region(knmi, [own], options), together]
    stations = [station for reading in readings for station in reading.stations.values()]
    weather = [s.reports[["visibility_min", "wind_speed"]].iloc[0].tolist() for s in stations]
    assert weather == [[400, 2]] * 6
    labelled = Inputs.of(write("c.csv", SAMPLES["table"]))
    with pytest.raises(InputError, match="also replace the units of the KNMI"):
        read_region(knmi, [labelled], ReadOptions(unit=["visibility=km"]))


def test_rp5_has_pressure_in_mercury_and_bounds_in_words(read):
    table = read(SAMPLES["rp5"].replace('"0.4"', '"less than 0.05"'))
    assert table[["visibility_min", "visibility_max"]].iloc[0].tolist() == [0, 50]
    assert table["pressure"].item() == pytest.approx(1000, abs=0.1)


def test_a_zone_is_obeyed_where_a_format_has_several_clocks(read):
    assert read(SAMPLES["Chinese table"], time_zone="UTC")["time"].item().hour == 7


def test_stations_stacked_without_a_known_column_are_not_merged():
    both = pd.concat([column_of("vis_m", [v] * 9, place=p) for p, v in [("a", 200), ("b", 900)]])
    with pytest.raises(InputError, match="--column station="):
        fog.inspect(both)
    assert len(fog.inspect(both, column="station=place").table) == 18


def test_a_named_date_keeps_the_hour_beside_it(read):
    table = read("Tag,hour,vis_m\n2020-01-02,6,400\n2020-01-02,7,500\n", column="time=Tag")
    assert table["time"].dt.hour.tolist() == [6, 7]


def test_the_units_of_a_dataset_are_honoured():
    dataset = column_of("visibility", [0.4], wind_speed=10, cloud_cover=0.5, fog_reported=1)
    dataset = dataset.set_index("time").tz_localize(None).to_xarray()
    for name, unit in zip(dataset, ["km", "knots", "1", "1"], strict=True):
        dataset[name].attrs["units"] = unit
    (row,) = fog.inspect(dataset).table.to_dict("records")
    assert (row["visibility_min"], row["wind_speed"], row["cloud_cover"]) == (400, 5.144, 4)


def test_only_the_stations_with_a_zone_get_one():
    zoned = column_of("vis_m", [400], station="a")
    table = fog.inspect([zoned, zoned.assign(station="b", time="2020-01-01 00:00")]).table
    assert [time.tz is None for time in table["time"]] == [False, True]


def test_a_zone_leaves_a_format_in_utc_alone(read):
    text = SAMPLES["KNMI hourly"]
    pd.testing.assert_frame_equal(read(text, time_zone="Asia/Tokyo"), read(text))
    pd.testing.assert_frame_equal(read(text, clock="local"), read(text))


def test_times_without_a_zone_get_none_in_the_table_as_read(read):
    again = read(csv_bytes(read(PLAIN)), "b.csv", utc_offset=8)
    assert again["time"].tolist() == read(PLAIN, utc_offset=8)["time"].tolist()
