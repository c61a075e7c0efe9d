import pytest

from earthfit.errors import InputError
from earthfit.paleo import inspect

TEMPLATE = """\
# World Data Service for Paleoclimatology
## {name}\tage,,,{units},,,,,N
## d18O\tdelta 18O,calcite,,per mil,,,,,N
# Data:
{name}\td18O
1\t-8.1
2\t-8.3
"""


def years(path):
    return inspect(path).table["year"].tolist()


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Years before 1950", [1948, 1949]),
        ("Years before AD 2000", [1998, 1999]),
        ("years ago", [1948, 1949]),
        ("Age (kiloyears BP)", [-50, 950]),
        ("Age (thousands of years before present)", [-50, 950]),
        ("age_calkaBP", [-50, 950]),
        ("Age (ka b2k)", [0, 1000]),
        ("Time (Ma)", [-1_998_050, -998_050]),
        ("year_BCE", [-1, 0]),
        ("Year (B.C.)", [-1, 0]),
        ("Year (BCE/CE)", [1, 2]),
        ("Kalenderjahr", [1, 2]),
    ],
)
def test_a_tables_time_follows_its_header(write, header, expected):
    assert years(write("a.csv", f"{header},d18O\n1,-8.1\n2,-8.3\n")) == expected


@pytest.mark.parametrize(
    ("name", "units", "expected"),
    [
        ("age_calkaBP", "calendar kiloyear before present", [-50, 950]),
        ("age", "calendar kiloyear before present", [-50, 950]),
        ("age_b2k", "years before 2000 AD", [1998, 1999]),
        ("age", "calendar year before 1980", [1978, 1979]),
        ("age", "million years ago", [-1_998_050, -998_050]),
        ("age", "year Common Era", [1, 2]),
        ("age", "year before Common Era", [-1, 0]),
    ],
)
def test_a_templates_time_follows_its_units(write, name, units, expected):
    assert years(write("a.txt", TEMPLATE.format(name=name, units=units))) == expected


def test_years_bce_may_carry_their_sign(write):
    assert years(write("a.csv", "Year BC,width\n-500,1.1\n-499,1.3\n")) == [-500, -499]


@pytest.mark.parametrize(
    ("header", "message"),
    [("Age (14C yr BP)", "no calendar ages"), ("Years before coring", "--time-unit")],
)
def test_times_that_are_not_calendar_years_are_refused(write, header, message):
    with pytest.raises(InputError, match=message):
        inspect(write("a.csv", f"{header},d18O\n1,-8.1\n2,-8.3\n"))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("-0.9,1\n-0.8,2\n-0.7,3\n0,4\n", [1050, 1150, 1250, 1950]),
        ("-0.03,1\n-0.02,2\n-0.01,3\n0,4\n", [1950, 1960, 1970, 1980]),
        ("1,1\n2,2\n-999,-999\n", [-50, 950]),
    ],
)
def test_kiloyears_below_zero_are_a_models_past_or_recent_years_or_a_code(write, rows, expected):
    assert years(write("a.csv", "age_ka,d18O\n" + rows)) == expected


def template(columns, rows):
    declared = "".join(f"## {name}\t{what},,,{unit},,,,,N\n" for name, what, unit in columns)
    header = "\t".join(name for name, _, _ in columns)
    body = rows.replace(" ", "\t")
    return f"# World Data Service for Paleoclimatology\n{declared}# Data:\n{header}\n{body}"


BP, KA, AD = "calendar year before present", "calendar kiloyear before present", "year Common Era"
ONE, TWO = ("one", "delta 18O", "per mil"), ("two", "delta 13C", "per mil")
APART = "10 1 100 3\n20 2 200 4\n"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("age_A", "age", BP), ("age_B", "age", BP), [1850, 1750]),
        (("age", "age", BP), ("age", "age", AD), [100, 200]),
        (("age_calBP", "age", BP), ("age_ice", "age", KA), [-98_050, -198_050]),
        (("ice_age", "ice age", BP), ("gas_age", "gas age", BP), [1850, 1750]),
        (("age_calBP", "age", BP), ("age_max", "age", BP), [1940, 1930]),
        (("age_calBP", "age", BP), ("age_err", "age", BP), [1940, 1930]),
        (("age_calBP", "age", BP), ("age_14C", "age", "radiocarbon year BP"), [1940, 1930]),
        (("year", "age", BP), ("age", "age", "year"), [1940, 1930]),
    ],
)
def test_a_templates_records_follow_their_own_clocks(write, first, second, expected):
    table = inspect(write("a.txt", template([first, ONE, second, TWO], APART))).table
    assert table.sort_values("value")["year"].tolist() == [1940, 1930, *expected]


def test_a_few_dated_samples_are_no_clock(write):
    columns = [("year", "age", AD), ONE, ("age_UTh", "age", BP), TWO]
    table = inspect(write("a.txt", template(columns, "10 1 1941 3\n20 2 NaN 4\n"))).table
    assert table["year"].tolist() == [10, 20, 10, 20]
