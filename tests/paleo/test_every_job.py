import pandas as pd
import pytest

from earthfit.paleo import compare, decompose, inspect, reconstruct
from earthfit.paleo.readers.clock import mid_month

FAST = {"surrogates": 19, "trials": 4}
MARKUP = "=<b>$x^{$</b>"


@pytest.fixture(scope="module")
def calls(world):
    proxies = world.proxies.rename(columns={"simulated_01": MARKUP}).iloc[:, :4]
    return {
        "reconstruct": (
            reconstruct,
            (proxies, world.target),
            {"surrogates": 19, "published": False, "model": "pcr"},
        ),
        "decompose": (decompose, (proxies[MARKUP],), FAST),
        "compare": (compare, (proxies.iloc[:, :2],), FAST),
    }


@pytest.fixture(params=["reconstruct", "decompose", "compare"])
def call(request, calls):
    return calls[request.param]


def assert_same_tables(first, second):
    for name, table in first.tables().items():
        pd.testing.assert_frame_equal(table, second.tables()[name], check_exact=True)


def test_a_cluster_gives_the_same_result(call, on_cluster):
    job, data, options = call
    assert_same_tables(on_cluster(job, *data, **options), job(*data, **options, jobs=1))


def test_chinese_changes_the_words_alone_and_names_stay_text(call, tmp_path):
    job, data, options = call
    chinese = job(*data, **options, language="zh")
    assert_same_tables(chinese, job(*data, **options))
    assert "。" in chinese.finding
    page = (chinese.save(tmp_path / "out") / "report.html").read_text(encoding="utf-8")
    assert "<b>$" not in page
    assert "&lt;b&gt;$x^{$" in page


def test_a_long_table_reads_the_same_however_it_was_saved(world, resave):
    long = world.proxies.iloc[-30:, :3].round(2).reset_index().melt("year", var_name="record")
    table = inspect(resave(long.to_csv(index=False, lineterminator="\n"))).table
    assert table[list(long)].to_numpy().tolist() == long.to_numpy().tolist()


def test_a_dated_index_reads_the_same_however_it_was_saved(resave):
    dates = pd.date_range("1950-01-15", periods=30, freq=pd.DateOffset(months=1), name="date")
    index = pd.Series(range(30), dates, name="nao") / 4
    table = inspect(resave(index.to_csv(lineterminator="\n"))).table
    assert table["value"].tolist() == index.tolist()
    assert table["year"].tolist() == pytest.approx(mid_month(dates.year, dates.month).tolist())


def test_a_table_of_sites_reads_the_same_however_it_was_saved(world, resave):
    sites = "record,latitude,longitude,archive\n" + "".join(
        f"simulated_0{number},6{number}.5,-2{number}.25,tree\n" for number in (1, 2, 3, 4)
    )
    table = inspect([world.proxies.iloc[:2, :4], resave(sites)]).table
    assert table["longitude"].unique().tolist() == [-21.25, -22.25, -23.25, -24.25]


def test_years_before_the_era_are_spanned_in_the_language_of_the_report(world):
    early = world.proxies.iloc[:, :2].set_axis(world.proxies.index - 2500)
    result = compare(early, **FAST, language="zh")
    assert "-550 至 -500" in result.finding
    assert not any(" to " in line for line in [result.finding, *result.assumptions])
    again = compare(early, **FAST, **{name: result.summary[name] for name in ("base", "period")})
    assert_same_tables(result, again)
