import numpy as np
import pandas as pd
import pytest

from earthfit import InputError
from earthfit.io.inputs import Inputs
from earthfit.paleo.options import ReadOptions
from earthfit.paleo.readers import read_records
from earthfit.paleo.target import make_target, season_months

NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
YEARS = range(1990, 1996)
# The last year stops in September.
VALUES = np.random.default_rng(0).normal(size=(6, 12)).round(2)
MONTHLY = pd.Series(VALUES.ravel()[:-3], pd.date_range("1990-01", periods=69, freq="MS"))


def target(source, season="annual", column=None):
    records = read_records(Inputs.of(source), ReadOptions(), is_index=True).records
    return make_target(records, season, column)


def rows(code, mean=False):
    lines = []
    for year, values in zip(YEARS, VALUES, strict=True):
        cells = [f"{value:7.2f}" for value in (*values, *[values.mean()] * mean)]
        cells[9:] = [f" {code}"] * len(cells[9:]) if year == 1995 else cells[9:]
        lines.append(f" {year}{''.join(cells)}\n")
    return "".join(lines)


def with_coverage(code, at_the_end):
    shares = {"1995": " 85" * 9 + f" {at_the_end}" * 3}
    lines = rows(code, mean=True).splitlines()
    return "".join(f"{row}\n{row[:5]}{shares.get(row[1:5], ' 85' * 12)}\n" for row in lines)


def long(template):
    return "".join(
        template.format(t=t, v=v, end=t + pd.offsets.MonthEnd(), d=t.year + (t.month - 1) / 12)
        for t, v in MONTHLY.items()
    )


LAYOUTS = {
    "CPC long": long(" {t.year} {t.month:4} {v:9.4f}\n"),
    "CPC long, E notation": long(" {t.year} {t.month:4} {v:13.5E}\n"),
    "CPC table": f"      {'    '.join(NAMES)}\n{rows('')}",
    "PSL": f" 1990 1995\n{rows('-7.5')} -7.5\n An index, 1990 to 1995\n from 2 stations\n",
    "CRU": rows("-99.99", mean=True),
    "CRU with coverage": with_coverage("-9.999", 85),
    "CRU with zeros for no coverage": with_coverage("0.000", 0),
    "Hurrell": f" Station-Based Index\nyear {' '.join(NAMES)}\n{rows('-999.')}",
    "numbered months": f"year {' '.join(map(str, range(1, 13)))}\n{rows('NA')}",
    "month names": "Year\tMon\tNAO\n" + long("{t.year}\t{t:%b}\t{v}\n"),
    "dates": "date,nao\n" + long("{t:%Y-%m-%d},{v}\n"),
    "month ends": "time,nao\n" + long("{end:%d/%m/%Y},{v}\n"),
    "year and month in one": "yyyymm,nao\n" + long("{t:%Y%m},{v}\n"),
    "year dot month": long("{t:%Y.%m} {v}\n"),
    "decimal years": long("{d:.2f} {v}\n"),
    "daily": "".join(
        f"{day.year} {day.month} {day.day} {MONTHLY[day.replace(day=1)]}\n"
        for day in pd.date_range("1990-01-01", "1995-09-30")
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_annual_and_winter_means(write, layout):
    path = write("index.txt", LAYOUTS[layout])
    annual, winter = target(path), target(path, "DJF")
    assert annual.years.tolist() == list(range(1990, 1995))
    np.testing.assert_allclose(annual.values, VALUES[:5].mean(axis=1), atol=1e-12)
    assert any("left out: 1995" in line for line in annual.assumptions)
    assert winter.years.tolist() == list(range(1991, 1996))
    expected = (VALUES[:-1, 11] + VALUES[1:, 0] + VALUES[1:, 1]) / 3
    np.testing.assert_allclose(winter.values, expected, atol=1e-12)


def test_a_pandas_series_by_date_or_period():
    for series in (MONTHLY, MONTHLY.to_period("M")):
        np.testing.assert_allclose(target(series, "JJA").values, VALUES[:, 5:8].mean(axis=1))


def test_a_table_of_some_months_serves_their_season():
    summer = pd.DataFrame(VALUES[:, 5:8], pd.Index(YEARS, name="year"), NAMES[5:8])
    np.testing.assert_allclose(target(summer, "JJA").values, summer.mean(axis=1))
    with pytest.raises(InputError, match="no year with a value for every month"):
        target(summer)


def test_one_of_several_columns_must_be_chosen(write):
    path = write("seasons.csv", "year,DJF,JJA\n1990,1,3\n1991,2,4\n")
    with pytest.raises(InputError, match="--target-column with one of: 'DJF', 'JJA'"):
        target(path)
    assert target(path, column="jja").values.tolist() == [3, 4]
    assert target(path, "DJF").values.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "season", "message"),
    [
        ("year,nao\n1990,1\n1991,2\n", "DJF", "one value a year"),
        ("year,nao\n1990,1\n1991,2\n1991,3\n1992,1\n", "annual", "two values for one time in 1991"),
        (LAYOUTS["PSL"][:300], "annual", "announces 1990-1995"),
        (LAYOUTS["CRU"], "DJA", "not a run of months"),
    ],
)
def test_refusals(write, text, season, message):
    with pytest.raises(InputError, match=message):
        target(write("index.txt", text), season)


@pytest.mark.parametrize("spelling", ["ndjfm", "NDJFM", "Nov-Mar", "november - march", "11-3"])
def test_season_spellings(spelling):
    assert season_months(spelling) == [11, 12, 1, 2, 3]
