import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earthfit import InputError
from earthfit.io import cells
from earthfit.io.cells import text_cells
from earthfit.io.numbers import find_missing_codes
from earthfit.io.sources import Source
from earthfit.io.tables import Table
from earthfit.options import TableOptions

CLEAN = "year,Torneträsk,Lake A\n1990,0.5,1200.25\n1991,-1.25,\n1992,3.125,980.5\n1993,0.75,7.5\n"
FRAME = pd.read_csv(io.StringIO(CLEAN))
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SPACED = CLEAN.replace("Lake A", '"Lake A"').replace(",\n", ",NA\n").replace(",", "   ")


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    (sheet,) = cells.read_cells(Source("sample", data))
    return Table(sheet, TableOptions(**options), lambda name: name.lower() in ("year", "date"))


def numbers(table):
    columns = [column for column in range(len(table.names)) if not table.is_empty(column)]
    return pd.DataFrame({table.names[column]: table.numbers(column) for column in columns})


def saved(method, **options):
    buffer = io.BytesIO()
    getattr(FRAME, method)(buffer, index=False, **options)
    return buffer.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": SEMICOLONS,
    "spaces": SPACED,
    "spaces and decimal commas": SPACED.replace(".", ","),
    "spaces after commas": CLEAN.replace(",", " , "),
    "quoted decimal commas": "\n".join(
        '"' + line.replace(";", '","') + '"' for line in SEMICOLONS.splitlines()
    ),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "thousands and decimal commas": SEMICOLONS.replace("1200", "1.200"),
    "true minus": CLEAN.replace("-", "\u2212"),
    "full-width digits": CLEAN.replace("0.5,1", "\uff10\uff0e\uff15,1"),
    "Fortran exponent": CLEAN.replace("0.75", "0.75D+00"),
    "title": "Proxies, second version, 2020\n\n" + CLEAN,
    "year as a title": "2020\n" + CLEAN,
    "comments": '# He said "no\n' + CLEAN.replace("1992", "# checked\n1992"),
    "commented header": "# " + SPACED,
    "units": CLEAN.replace("A\n", "A\nyr AD,mm,%\n"),
    "empty rows": "\n,,\n" + CLEAN.replace("1992", ",,\n\n1992") + ",,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "footnote": CLEAN + "Source: simulated\n",
    "totals": CLEAN + "Total,3.125,2188.25\n",
    "joined files": CLEAN.replace("1992", "year,Torneträsk,Lake A\n1992"),
    "no trailing separator": CLEAN.replace(",\n", "\n"),
    "missing word": CLEAN.replace(",\n", ",#N/A\n"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "xlsx": saved("to_excel"),
    "xlsx with margins": saved("to_excel", startrow=3, startcol=2),
    "Parquet": saved("to_parquet"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_saved_variant_equals_the_clean_file(name):
    pd.testing.assert_frame_equal(numbers(read(VARIANTS[name])), FRAME.astype(float))


def test_gbk_names():
    assert read("年份,树轮宽度\n1990,1\n1991,2\n".encode("gbk")).names == ["年份", "树轮宽度"]


def test_a_header_may_hold_numbers():
    table = read("year,101,102\n1990,1,2\n1991,3,4\n")
    assert (table.names, len(table)) == (["year", "101", "102"], 2)


def test_fixed_width_numbers_may_touch():
    table = read("1990  1.50  2.50\n1991  1.25-99.90\n1992  0.50  0.25\n")
    assert table.numbers(2).tolist() == [2.5, -99.9, 0.25]


def test_thousands_or_decimals_is_asked_not_guessed():
    text = "year\tvalue\n1990\t1,234\n1991\t2,500\n"
    with pytest.raises(InputError, match=r"line 2, column 'value': '1,234'.*--decimal"):
        read(text).numbers(1)
    assert read(text, decimal="comma").numbers(1).tolist() == [1.234, 2.5]
    assert read(text, decimal="point").numbers(1).tolist() == [1234, 2500]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("year,value\n", "no table of numbers"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not text"),
        (b"PAR1 and then nothing", "damaged Parquet"),
        (saved("to_excel")[:900], "damaged"),
        (CLEAN.replace("3.125", "3.1.25"), r"line 4, column 'Torneträsk': '3.1.25' is not a"),
        (CLEAN.replace("0.5,1", "oops,1"), "line 2, column 'Torneträsk': 'oops'"),
        (CLEAN.replace("3.125", "inf"), "'inf' is not a number"),
        (CLEAN.replace("3.125", "3,125"), "line 4: 4 cells"),
        (CLEAN[:-7], "cut short"),
        (CLEAN.replace("1991", '"1991') + "1994,1,2\n" * 30, "line 3.*quotation"),
    ],
)
def test_a_faulty_file_is_named_with_its_place(content, message):
    with pytest.raises(InputError, match=f"sample.*{message}"):
        numbers(read(content))


def test_a_blank_in_a_spaced_table_is_not_shifted():
    with pytest.raises(InputError, match="line 3: 2 cells"):
        read("year a b\n1990 1 2\n1991   3\n1992 4 5\n").require_whole_rows()


def test_a_column_of_unreadable_numbers_is_not_taken_for_text():
    assert read("year,a\n1990,(0.5)\n1991,<0.2\n1992,1.5 mm\n").is_numeric(1)


@pytest.mark.parametrize(
    ("what", "content"),
    [("cells", "1,2\n" * 200_000), ("lines", CLEAN + "\r" * 2000), ("columns", "," * 2000 + CLEAN)],
    ids=lambda text: text[:7],
)
def test_a_table_past_a_limit_is_refused(monkeypatch, what, content):
    monkeypatch.setattr(cells, f"MAX_{what.upper()}", 1000)
    with pytest.raises(InputError, match=f"more than 1,000 {what}"):
        read(content)


def test_a_very_long_cell_is_named_like_any_other():
    with pytest.raises(InputError, match=r"line 6.*is not a number"):
        numbers(read(f"{CLEAN}1994,{'1' * 300_000}x,1\n"))


def test_codes_are_missing_only_where_they_cannot_be_values():
    rng = np.random.default_rng(0)
    rings = rng.integers(200, 1500, 300).astype(float)
    assert find_missing_codes(np.append(rings, [999, -999])) == [-999]
    assert find_missing_codes(np.append(rng.normal(size=300), 999)) == [999]
    deuterium = rng.normal(-100, 20, 300)
    assert find_missing_codes(np.append(deuterium, -99.9)) == []
    assert find_missing_codes(np.append(deuterium, [-99.9] * 40)) == [-99.9]


def test_a_stated_code_is_missing():
    values = read("year,a\n1990,-7.0\n1991,gap\n1992,2\n", missing=["-7", "gap"]).numbers(1)
    np.testing.assert_array_equal(values, [np.nan, np.nan, 2])


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%d-%b-%Y",
     "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d 24:00", "%Y年%m月%d日"],
)  # fmt: skip
def test_date_spellings(spelling):
    days = pd.to_datetime(["1650-02-01", "1990-03-25", "1991-12-04"])
    table = read("date;a\n" + "".join(f"{day.strftime(spelling)};1\n" for day in days))
    np.testing.assert_array_equal(table.dates(0), days.to_numpy("datetime64[D]"))


def test_day_or_month_first_is_asked_unless_the_data_is_monthly():
    text = "date,a\n01/02/1990,1\n03/04/1990,2\n"
    with pytest.raises(InputError, match=r"'01/02/1990'.*--date-order"):
        read(text).dates(0)
    assert str(read(text, date_order="mdy").dates(0)[1]) == "1990-03-04"
    for monthly in ("01/02/1990,1\n01/03/1990,2\n", "02/01/1990,1\n03/01/1990,2\n"):
        assert str(read("date,a\n" + monthly).dates(0)[1]) == "1990-03-01"


def test_a_two_digit_year_is_refused():
    with pytest.raises(InputError, match="four-digit year"):
        read("date,a\nJan-50,1\nFeb-50,2\n").dates(0)


@given(
    rows=st.lists(st.tuples(*[st.floats(-1e9, 1e9, allow_nan=False)] * 2), min_size=2, max_size=20),
    dialect=st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", "."), (";", ".")]),
)
def test_numbers_survive_any_dialect_exactly(rows, dialect):
    frame = pd.DataFrame(rows, columns=["a", "b"]).rename_axis("year")
    table = read(frame.to_csv(sep=dialect[0], decimal=dialect[1]))
    np.testing.assert_array_equal(numbers(table)[["a", "b"]], frame)


@pytest.mark.parametrize("start", ["", "NA", "#DIV/0!"])
def test_a_first_row_without_its_first_value_is_still_data(start):
    assert numbers(read(CLEAN.replace("1990", start)))["Torneträsk"][0] == 0.5


def test_a_flawed_first_cell_is_named_and_not_taken_for_a_unit():
    with pytest.raises(InputError, match=r"line 2.*about 1990"):
        numbers(read(CLEAN.replace("1990", "about 1990")))


@pytest.mark.parametrize("above", ["", "A title\n", "# "])
def test_one_row_below_a_header_is_a_table(above):
    assert numbers(read(f"{above}year,a\n1990,4\n")).to_dict("list") == {"year": [1990], "a": [4]}


def test_commas_inside_the_cells_do_not_outvote_the_headers_separator():
    table = read("year;wind\n1990;090,1,N,0021,1\n1991;100,1,N,0030,1\n")
    assert table.text(1) == ["090,1,N,0021,1", "100,1,N,0030,1"]


def test_cutting_text_in_blocks_changes_nothing(monkeypatch):
    monkeypatch.setattr(cells, "_BLOCK_CHARACTERS", 7)
    pd.testing.assert_frame_equal(numbers(read(CLEAN)), FRAME.astype(float))


def test_a_title_with_a_comma_is_not_the_header_of_two_columns():
    text = "Speed at the mast, checked\ntime,speed\n2020-01-01,3\n2020-01-02,4\n"
    table = Table(
        text_cells(text, "mast.csv"), TableOptions(), lambda n: n.lower().startswith(("ti", "sp"))
    )
    assert table.names == ["time", "speed"]


def test_last_rows_that_start_with_a_gap_are_data():
    text = "nee,ta,year\n1.5,10,2019\n2.5,11,2020\n3.5,12,2021\n,13,2022\nNA,14,2023\n"
    table = Table(text_cells(text, "site.csv"), TableOptions(), lambda name: name == "year")
    assert table.numbers(1).tolist() == [10, 11, 12, 13, 14]


def test_a_record_beside_a_shorter_one_is_read_to_its_end():
    text = "year,a,year,b\n2000,1,2000,5\n2001,2,2001,6\n,,2002,7\n,,2003,8\n,mean,2001.5,6.5\n"
    table = Table(text_cells(text, "sites.csv"), TableOptions(), lambda name: name == "year")
    assert table.numbers(3).tolist() == [5, 6, 7, 8]
