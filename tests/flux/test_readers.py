"""Formats, names, merging and filled values."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earthfit.errors import InputError
from earthfit.flux import inspect
from earthfit.flux.demo import eddypro_bytes, toa5_bytes
from earthfit.flux.readers.names import classify
from earthfit.report.formats import csv_bytes

CORE = ["nee", "ustar", "ta", "vpd", "rg"]


def read(files, **options):
    return inspect(files, **options).table.set_index("time_end")


def assert_same(table, expected, columns=CORE):
    assert table.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(table[columns], expected[columns], atol=2e-3)


def network_table(frame, names, start=True):
    stamps = {"TIMESTAMP_START": frame.index - pd.Timedelta("30min")} if start else {}
    stamps["TIMESTAMP_END"] = frame.index
    table = pd.DataFrame({name: times.strftime("%Y%m%d%H%M") for name, times in stamps.items()})
    return table.assign(**{header: frame[name].to_numpy() for name, header in names.items()})


BASE = {"nee": "FC", "ustar": "USTAR", "ta": "TA_1_1_1", "vpd": "VPD_PI", "rg": "SW_IN"}


def test_reddyproc_text(summer, write):
    end = summer.index
    clock = {"Year": end.year, "DoY": end.day_of_year, "Hour": end.hour + end.minute / 60}
    table = pd.DataFrame(clock, end).join(summer[CORE])
    body = table.to_csv(sep="\t", index=False, header=False, na_rep="-9999", lineterminator="\r")
    head = (
        "Year\tDoY\tHour\tNEE\tUstar\tTair\tVPD\tRg\r-\t-\t-\tumolm-2s-1\tms-1\tdegC\thPa\tWm-2\r"
    )
    found = inspect(write("site.txt", head + body))
    assert found.overview["Formats"] == "REddyProc text: 1"
    assert_same(found.table.set_index("time_end"), summer)


def test_ameriflux_zip_gives_the_site_and_skips_other_products(summer, write):
    content, sheet = io.BytesIO(), io.BytesIO()
    about = {"LOCATION_LAT": 48, "LOCATION_LONG": 11, "UTC_OFFSET": 1}
    pd.DataFrame(
        {"SITE_ID": "XX-Sim", "VARIABLE": about.keys(), "DATAVALUE": about.values()}
    ).to_excel(sheet, index=False)
    with zipfile.ZipFile(content, "w") as archive:
        text = network_table(summer, BASE).to_csv(index=False, na_rep="-9999")
        archive.writestr("AMF_XX-Sim_BASE_HH_1-1.csv", f"# Site: XX-Sim\n# Version: 1-1\n{text}")
        archive.writestr("AMF_XX-Sim_BIF.xlsx", sheet.getvalue())
        archive.writestr("AMF_XX-Sim_FULLSET_YY_1.csv", "TIMESTAMP,NEE_VUT_REF\n2021,-300\n")
    found = inspect(write("site.zip", content.getvalue()))
    assert_same(found.table.set_index("time_end"), summer)
    assert "latitude 48, longitude 11, UTC offset 1" in " ".join(found.assumptions)
    assert found.skipped["reason"].tolist() == ["not half-hourly measurements"]


def test_eddypro_and_a_logger_merge_by_time(summer, write):
    weather = summer.assign(noise=1.0).iloc[::-1]
    files = [write("flux.csv", eddypro_bytes(summer)), write("met.dat", toa5_bytes(weather))]
    assert set(inspect(files).overview["Formats"].split(", ")) == {
        "EddyPro full output: 1",
        "Campbell TOA5: 1",
    }
    assert_same(read(files), summer)


@pytest.mark.parametrize(
    "layouts",
    [
        {"yyyy-mm-dd HHMM": "%Y-%m-%d %H%M"},
        {"mm/dd/yyyy": "%m/%d/%Y", "HH:MM": "%H:%M"},
        {"yyyy": "%Y", "ddd": "%j", "HHMM": "%H%M"},
        {"yyyy": "%Y", "mm": "%m", "dd": "%d", "HH": "%H", "MM": "%M"},
    ],
)
def test_eddypros_biomet_file_spells_its_stamps(summer, write, layouts):
    days = summer[:200]
    columns = {
        (f"TIMESTAMP_{number}", layout): days.index.strftime(form).str.replace(
            r"^0+(?=\d)", "", regex=True
        )
        for number, (layout, form) in enumerate(layouts.items(), start=1)
    }
    text = pd.DataFrame(columns | {("Ta_1_1_1", "K"): days["ta"] + 273.15}).to_csv(index=False)
    assert_same(read(write("biomet.csv", text)), days, ["ta"])
    with pytest.raises(InputError, match=r"line 3.*is no time like"):
        inspect(write("biomet.csv", text.replace("30,", "90,", 1)))


def test_chinaflux_in_gbk_with_milligrams_and_hour_24(summer, write):
    start = summer.index - pd.Timedelta("1min")
    late = summer.index.hour + summer.index.minute == 0
    clock = {"年": start.year, "月": start.month, "日": start.day}
    clock |= {"时": np.where(late, 24, summer.index.hour), "分": summer.index.minute}
    table = pd.DataFrame(clock, summer.index).assign(
        NEE=summer["nee"] * 0.04401, 冠层上方空气温度=summer["ta"], 光合有效辐射=summer["par"]
    )
    lines = table.to_csv(index=False, na_rep="NAN").splitlines()
    lines.insert(1, "/,/,/,/,/,mg CO2 m-2 s-1,℃,μmol m-2 s-1")
    assert_same(read(write("站.csv", "\n".join(lines).encode("gbk"))), summer, ["nee", "ta", "rg"])


def test_any_table_with_a_mapping(summer, write):
    table = summer.rename(columns={"nee": "F", "ta": "T2"}).rename_axis("when")[["F", "T2"]]
    path = write("own.csv", table.to_csv(sep=";", decimal=","))
    with pytest.raises(InputError, match="--column nee="):
        inspect(path)
    assert_same(read(path, column=["nee=F", "ta=T2", "time=when"]), summer, ["nee", "ta"])
    with pytest.raises(InputError, match="Did you mean 'T2'"):
        inspect(path, column=["nee=F", "ta=T22"])


@pytest.mark.parametrize("known", [[], ["utc_offset"], ["latitude", "longitude", "utc_offset"]])
def test_its_own_table_reads_back(summer, write, site, known):
    given = {name: site[name] for name in known}
    first = inspect(write("flux.csv", eddypro_bytes(summer)), **given)
    again = inspect(write("own.csv", csv_bytes(first.table)))
    pd.testing.assert_frame_equal(again.table, first.table)
    assert again.table.loc[0, known].to_dict() == given


def test_a_weak_flux_keeps_its_unit_in_its_own_table(summer, write):
    weak = summer[:40].assign(nee=summer["nee"] / 20).rename(columns={"nee": "NEE (umol m-2 s-1)"})
    first = inspect(weak).table
    pd.testing.assert_frame_equal(inspect(write("own.csv", csv_bytes(first))).table, first)


def test_a_named_date_keeps_its_hour(summer):
    table = summer.assign(
        day=summer.index.strftime("%Y-%m-%d"), hour=summer.index.strftime("%H:%M")
    )
    assert_same(read(table.reset_index(drop=True), column="time=day"), summer)


def test_the_units_of_an_xarray_dataset_count(summer):
    dataset = summer.assign(nee=summer["nee"] * 0.04401, swc=summer["swc"] / 100).to_xarray()
    for name, unit in {"nee": "mg m-2 s-1", "swc": "1", "rh": "1", "ustar": "-"}.items():
        dataset[name].attrs["units"] = unit
    assert_same(read(dataset), summer, [*CORE, "swc", "rh"])


def test_a_weather_stations_position_is_not_the_towers(summer):
    assert not inspect(summer.rename_axis("time").assign(latitude=10.0)).overview["Site"]


def test_storage_is_added_and_the_fuller_sensor_chosen(summer):
    table = network_table(summer, BASE | {"ts": "TA_1_2_1"}, start=False).assign(SC_1_1_1=0.5)
    table.loc[100:, "TA_1_1_1"] = np.nan
    found = read(table)
    np.testing.assert_allclose(found["nee"], summer["nee"] + 0.5)
    np.testing.assert_allclose(found["ta"], summer["ts"])


def test_the_order_of_columns_does_not_choose_the_sensor(summer):
    table = pd.DataFrame({"TS_10cm": summer["ts"] - 1, "TS_5cm": summer["ts"]})
    assert_same(read(table), summer, ["ts"])
    assert_same(read(table.iloc[:, ::-1]), summer, ["ts"])


@pytest.mark.parametrize(
    ("name", "flag"),
    [("NEE_VUT_REF", "NEE_VUT_REF_QC"), ("NEE_uStar_f", "NEE_uStar_fqc"), ("NEE", "NEE_QC")],
)
def test_filled_fluxes_are_gaps(summer, name, flag):
    table = network_table(summer.fillna(99), {"nee": name, "rg": "SW_IN_F"})
    table[flag] = np.where(summer["nee"].isna(), 1 + np.arange(len(summer)) % 3, 0)
    table["SW_IN_F_QC"] = 2 * (np.arange(len(summer)) == 20)
    found = read(table)
    assert_same(found, summer, ["nee"])
    assert np.flatnonzero(found["rg"].isna()).tolist() == [20]
    assert found["rg_filled"].notna().all()


def test_flags_of_filling_need_not_reach_three(summer):
    flags = np.where(summer["nee"].isna(), 1, 0)
    assert_same(read(summer.assign(nee=summer["nee"].fillna(3), NEE_qc=flags)), summer)
    noisy = summer["nee"].fillna(3) + np.random.default_rng(0).normal(0, 2, len(summer))
    assert read(summer.assign(nee=noisy, NEE_qc=flags))["nee"].notna().all()


def test_quiet_nights_of_middling_quality_are_not_fills(summer):
    dark = summer["rg"] == 0
    nee = np.random.default_rng(0).normal(3 - summer["rg"] / 40, np.where(dark, 0.3, 3))
    np.testing.assert_allclose(read(summer.assign(nee=nee, NEE_qc=dark * 1))["nee"], nee)


def test_a_filled_flux_without_flags_is_refused(summer, quick):
    with pytest.raises(InputError, match=r"no measured NEE.*NEE_PI_F: filled before"):
        quick(network_table(summer.fillna(1), {"nee": "NEE_PI_F", "ta": "TA"}))


def test_unmarked_filling_is_refused(measured, quick):
    measured["nee"] += np.random.default_rng(0).normal(0, 2, len(measured))
    filled = quick(measured, partition=False).fluxes["nee_filled"]
    with pytest.raises(InputError, match=r"filled before.*--accept-filled"):
        quick(measured.assign(nee=filled))
    result = quick(measured.assign(nee=filled), accept_filled=True, partition=False)
    assert "filled values count as measured" in result.finding
    noisy = np.random.default_rng(0).normal(2, 3, len(measured))
    assert "came without gaps" in quick(measured.assign(nee=noisy), partition=False).finding


def test_daily_files_are_judged_together(summer):
    # Alone, a humid day of little flux could be in kPa and mg.
    summer.iloc[:48] = summer.iloc[:48].assign(vpd=0.3, nee=0.1 * summer["nee"].iloc[:48] / 10)
    days = [summer[CORE].iloc[first : first + 48] for first in range(0, len(summer), 48)]
    with pytest.raises(InputError, match="--unit"):
        inspect(days[0].drop(columns="nee"))
    found = inspect(days[::-1])
    assert_same(found.table.set_index("time_end"), summer)
    assert len(found.assumptions) == len(inspect(summer[CORE]).assumptions)


def test_tables_as_people_save_them(summer, resave):
    clean = summer[:500].assign(**{f"other{n}": 0.5 for n in range(20)})
    path = resave(clean.to_csv(date_format="%Y-%m-%dT%H:%M", lineterminator="\n"))
    assert_same(read(path), summer[:500])


@settings(max_examples=60)
@given(st.data())
def test_a_damaged_file_is_read_or_refused(summer, write, data):
    content = data.draw(st.sampled_from([eddypro_bytes, toa5_bytes]))(summer[20:44].assign(noise=1))
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 30, len(content)]))
    patch = data.draw(st.sampled_from([b"", b",", b"\n", b'"', b"9", b"-", b"e99", b"\xff"]))
    try:
        table = read(write("damaged.csv", content[:start] + patch + content[end:]))
    except InputError:
        return
    assert table.index.is_unique
    assert table.index.is_monotonic_increasing


def test_minutes_are_averaged_and_hours_kept(summer):
    minutes = pd.date_range("2021-06-01 00:01", periods=70, freq="min", name="time")
    found = read(pd.DataFrame({"TA": np.arange(70.0) / 2}, minutes))
    np.testing.assert_allclose(found["ta"], [7.25, 22.25, np.nan])
    hourly = summer.resample("h", closed="right", label="right").mean()
    assert_same(read([hourly[["nee", "ustar"]], summer[["ta", "vpd", "rg"]]]), hourly)


def test_par_and_radiation_stand_in_for_each_other(summer):
    assert_same(read(summer.drop(columns="rg")), summer, ["rg"])
    assert_same(read(summer.drop(columns=["par", "vpd"])), summer, ["par", "vpd"])


def test_repeated_rows_are_harmless_but_two_towers_are_not(summer):
    assert_same(read([pd.concat([summer, summer[:900]]), summer[500:]]), summer)
    other = summer.assign(nee=summer["nee"] * 0.8)
    with pytest.raises(InputError, match="different fluxes"):
        inspect([summer, other])
    with pytest.raises(InputError, match="different values for one time"):
        inspect(pd.concat([summer, other]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,NEE\n2021-06-01,1\n2021-06-02,-7\n2021-06-03,3\n", "every 1,440 minutes"),
        (
            "time,TA\n2021-06-01 00:30,1\n2021-06-01 01:00,2\n2021-06-01 01:30,2\n"
            "9999-01-01 00:00,3\n",
            "stray date",
        ),
        ("time,TA\n2021-06-01 00:30,1\n2021-06-01 01:00,2\n2021-06-01 01:30,x\n", "line 4"),
        ("NEE,TA\n1,2\n3,4\n", "no column of dates"),
    ],
)
def test_bad_tables_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        inspect(write("bad.csv", text))


@pytest.mark.parametrize(
    "name",
    ["SW_IN_POT", "SW_OUT", "PPFD_DIF", "TA_ERA", "FC_SSITC_TEST", "NEE_VUT_25", "ts_var", "H_strg",
     "NEE_VUT_REF_RANDUNC", "LE_CORR", "TA_T1_2_1_Std", "USTAR_UNCORR", "un_co2_flux", "FC_STAGE1",
     "FCH4", "H2O", "Ustar_CUT_REF_Thres", "WS_MAX", "NEE_uStar_fsd"],
)  # fmt: skip
def test_relatives_of_a_variable_are_not_taken_for_it(name):
    assert classify(name) is None


@given(
    st.sampled_from(
        [("NEE", "nee"), ("SW_IN", "rg"), ("Tair", "ta"), ("u*", "ustar"), ("PPFD", "par")]
    ),
    st.sampled_from([str.upper, str.lower, str]),
    st.sampled_from(["", "_1_1_1", "_Avg", "_2m", "_PI_1_2_1"]),
    st.sampled_from(["", " (x)", " [a b-1]"]),
)
def test_names_in_any_spelling(named, case, suffix, unit):
    assert classify(case(named[0] + suffix) + unit).variable == named[1]


@given(st.text(max_size=30))
def test_any_name_can_be_classified(name):
    match = classify(name)
    assert match is None or match.variable


def test_a_large_wide_file_gives_the_same_table(summer, write, monkeypatch):
    path = write("wide.csv", summer.assign(**{f"other{n}": 0.5 for n in range(30)}).to_csv())
    monkeypatch.setattr("earthfit.flux.readers._LARGE_BYTES", 1000)
    assert_same(read(path), summer)
