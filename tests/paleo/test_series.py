import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earthfit import InputError
from earthfit.paleo import inspect
from earthfit.report.formats import csv_bytes

WIDE = "year,oak,pine\n1990,1.5,\n1991,2.5,0.25\n1992,3.5,0.75\n"
LONG_ROWS = "oak,1990,1.5\noak,1991,2.5\noak,1992,3.5\npine,1991,0.25\npine,1992,0.75\n"
EXPECTED = [[name, int(y), float(v)] for name, y, v in (r.split(",") for r in LONG_ROWS.split())]


def observations(source, **options):
    return inspect(source, **options).table[["record", "year", "value"]].to_numpy().tolist()


LAYOUTS = {
    "wide": WIDE,
    "upper case": WIDE.replace("year", "YEAR (A.D.)"),
    "another language": WIDE.replace("year", "Vuosi"),
    "Chinese": WIDE.replace("year", "年份"),
    "ages": "age_calBP,oak,pine\n-42,3.5,0.75\n-41,2.5,0.25\n-40,1.5,NA\n",
    "ages in a units row": "age,oak,pine\nyr BP,mm,mm\n-42,3.5,0.75\n-41,2.5,0.25\n-40,1.5,\n",
    "year last": "oak,pine,year\n1.5,,1990\n2.5,0.25,1991\n3.5,0.75,1992\n",
    "unsorted and repeated": WIDE + "1990,1.5,\n",
    "missing code": WIDE.replace(",\n", ",-999\n"),
    "saved by R": '"","year","oak","pine"\n"1",1990,1.5,NA\n"2",1991,2.5,0.25\n"3",1992,3.5,0.75\n',
    "row names only": "oak pine\n1990 1.5 NA\n1991 2.5 0.25\n1992 3.5 0.75\n",
    "ancillary columns": "year,oak,oak_error,pine,sample depth,notes\n"
    "1990,1.5,.1,,3,dry\n1991,2.5,.2,0.25,4,wet\n1992,3.5,.1,0.75,5,\n",
    "side by side": "year,oak,,year,pine\n1990,1.5,,1991,0.25\n1991,2.5,,1992,0.75\n1992,3.5,,,\n",
    "side by side, numbered": "year,oak,year.1,pine\n1990,1.5,1992,0.75\n1991,2.5,1991,0.25\n"
    "1992,3.5,,\n",
    "side by side, in two scales": "age_BP,oak,year AD,pine\n-40,1.5,1991,0.25\n-41,2.5,1992,0.75\n"
    "-42,3.5,,\n",
    "side by side, time last": "oak,year,pine,year\n1.5,1990,0.25,1991\n2.5,1991,0.75,1992\n"
    "3.5,1992,,\n",
    "side by side, by name": "year_oak,oak,pine year,pine\n1990,1.5,1991,0.25\n"
    "1991,2.5,1992,0.75\n1992,3.5,,\n",
    "side by side, with units": "year_oak,oak,year_pine,pine\n-,mm,-,mm\n1990,1.5,1991,0.25\n"
    "1991,2.5,1992,0.75\n1992,3.5,,\n",
    "side by side, the longer last": "year,pine,year,oak\n1991,0.25,1990,1.5\n1992,0.75,1991,2.5\n"
    ",,1992,3.5\n",
    "side by side, padded": "ice age (yr BP),oak,gas age (yr BP),pine\n-40,1.5,-41,0.25\n"
    "-41,2.5,-42,0.75\n-42,3.5,-9999,-9999\n",
    "limits of an age": "age_BP,oak,age_max_BP,pine\n-40,1.5,-30,\n-41,2.5,-31,0.25\n"
    "-42,3.5,-32,0.75\n",
    "years and ages": "year,oak,pine,age_BP\n1990,1.5,,-40\n1991,2.5,0.25,-41\n1992,3.5,0.75,-42\n",
    "long": "record,year,value\n" + LONG_ROWS,
    "long with other names": "Tree,Year,Width\n" + LONG_ROWS,
    "long in mixed case": "site,year,value\n" + LONG_ROWS.replace("oak,1992", "OAK,1992"),
    "long without a header": LONG_ROWS,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_records(write, layout):
    assert observations(write("proxies.csv", LAYOUTS[layout])) == EXPECTED


def test_pandas_objects(write):
    frame = pd.read_csv(write("proxies.csv", WIDE))
    indexed = frame.set_index("year")
    for data in (frame, frame.iloc[::-1], indexed, [indexed["oak"], indexed["pine"]]):
        assert observations(data) == EXPECTED


def test_a_workbook_with_notes_and_a_record_on_each_sheet(write, tmp_path):
    frame = pd.read_csv(write("proxies.csv", WIDE))
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Simulated"]}).to_excel(book, sheet_name="Notes", index=False)
        for name in ("oak", "pine"):
            sheet = frame[["year", name]].rename(columns={name: "value"})
            sheet.to_excel(book, sheet_name=name, index=False)
    assert observations(tmp_path / "book.xlsx") == EXPECTED


def test_columns_of_one_name_can_be_told_apart(write):
    found = inspect(write("sst.txt", "YR NINO3 ANOM NINO4 ANOM\n1990 25 1 28 2\n1991 26 2 27 1\n"))
    assert found.contents.index[:2].tolist() == ["ANOM (column 3)", "ANOM (column 5)"]


def test_two_variables_of_one_site_stay_apart(write):
    rows = "".join(f"cave,{v},{year},{n}\n" for n, v in enumerate("OC") for year in (1, 2, 3))
    found = inspect(write("cave.csv", "site,variable,year,value\n" + rows))
    assert found.contents["values"].to_dict() == {"cave C": 3, "cave O": 3}


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": WIDE.replace("pine\n", "pine\nlatitude,45.5,12.25S\narchive,Wood,coral\n")},
        {"a.csv": WIDE, "b.csv": "record,lat,lon,archive\nOak,45.5,3,tree\npine,-12.25,4,Coral\n"},
    ],
    ids=["rows below the header", "table of sites"],
)
def test_locations_and_archives(write, files):
    records = inspect([write(name, text) for name, text in files.items()]).contents
    assert records[["latitude", "archive"]].to_numpy().tolist() == [
        [45.5, "tree"],
        [-12.25, "coral"],
    ]


def test_the_table_as_read_is_accepted_back_with_hostile_names(write):
    frame = pd.DataFrame({"year": [1, 2.5], "=cmd|x": [0.1, 0.2], "007": [3, 4], 'a,"b"': [5, 6]})
    table = inspect(frame).table
    saved = csv_bytes(table)
    assert b"\n'=cmd|x," in saved
    pd.testing.assert_frame_equal(inspect(write("again.csv", saved)).table, table)


def test_records_of_one_name_in_two_files_stay_apart(write):
    found = inspect([write("north.csv", WIDE), write("south.csv", WIDE)])
    assert found.contents.index[:2].tolist() == ["oak (north)", "oak (south)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace("year", "age"), "before present.*--time-unit"),
        ("depth,oak\n1,0.5\n2,0.25\n", "no column of years"),
        ("oak,pine\n1.5,2\n0.5,1\n2.5,7\n", "no column of years"),
        (WIDE.replace("1991", "19910"), "line 3.*not a year CE"),
        (WIDE.replace("1991", "199l"), "line 3.*'199l' is not a number"),
        ("plot,year,x\n" + LONG_ROWS.replace("oak", "1").replace("pine", "2"), "name it record"),
        (
            "record,year,value\n" + LONG_ROWS.replace("oak,1991", ",1991"),
            "line 3.*without a record",
        ),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        inspect(write("proxies.csv", text))


def test_the_time_unit_option_settles_a_bare_age(write):
    assert observations(write("a.csv", WIDE.replace("year", "age")), time_unit="CE") == EXPECTED


@given(st.text(alphabet='0123456789.,;\t \n\n\n"#-/eyarJn', max_size=120), st.booleans())
def test_any_text_gives_finite_records_or_a_message(write, text, headed):
    try:
        table = inspect(write("any.txt", "year,a\n" * headed + text)).table
    except InputError:
        return
    assert table[["year", "value"]].abs().lt(float("inf")).all(axis=None)


@pytest.mark.parametrize("sign", ["", "-"])
def test_kiloyears_run_the_same_way_with_the_past_above_or_below_zero(write, sign):
    rows = "".join(f"{sign}{age},{age}\n" for age in (9, 6, 3, 0))
    found = observations(write("insolation.csv", "time (kyr),q\n" + rows))
    assert found == [["q", 1950 - 1000 * age, age] for age in (9, 6, 3, 0)]


@pytest.mark.parametrize("name", ["dD", "Mo", "mm", "CO2_year", "10-year mean", "rate (cm/yr)"])
def test_a_record_whose_name_resembles_a_time_stays_a_record(write, name):
    found = observations(write("core.csv", f"year,{name},zinc\n1990,0.5,1\n1991,1.5,2\n"))
    assert found == [[name, 1990, 0.5], [name, 1991, 1.5], ["zinc", 1990, 1], ["zinc", 1991, 2]]
