"""Units, signs and clocks are checked against what is physically possible."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pvlib.solarposition import get_solarposition

from earthfit.errors import InputError
from earthfit.flux import inspect
from earthfit.flux.sun import sine_of_elevation


def read(files, **options):
    return inspect(files, **options).table.set_index("time_end")


@pytest.mark.parametrize("without", [[], ["rh"], ["rh", "ta"]])
@pytest.mark.parametrize(
    ("factor", "header"), [(0.1, "VPD"), (100, "VPD"), (100, "VPD (hPa)"), (1, "VPD")]
)
def test_vpd_in_any_unit(summer, without, factor, header):
    table = summer.drop(columns=["vpd", *without]).assign(**{header: summer["vpd"] * factor})
    np.testing.assert_allclose(read(table)["vpd"], summer["vpd"])


@pytest.mark.parametrize("without", [[], ["rh"]])
@pytest.mark.parametrize(("factor", "header"), [(0.1, "VPD (hPa)"), (1, "VPD (kPa)")])
def test_a_wrong_label_on_vpd_is_overruled(summer, without, factor, header):
    found = inspect(
        summer.drop(columns=["vpd", *without]).assign(**{header: summer["vpd"] * factor})
    )
    np.testing.assert_allclose(found.table["vpd"], summer["vpd"])
    assert "is labelled" in " ".join(found.assumptions)


@pytest.mark.parametrize(
    ("name", "header", "change"),
    [
        ("ta", "TA", lambda c: c + 273.15),
        ("ta", "TA (degC)", lambda c: c + 273.15),
        ("ta", "TA (K)", lambda c: c),
        ("ta", "TA", lambda c: c * 1.8 + 32),
        ("rh", "RH", lambda c: c / 100),
        ("swc", "SWC (m3 m-3)", lambda c: c / 100),
        ("par", "PAR", lambda c: c / 4.57),
        ("nee", "NEE (mg CO2 m-2 s-1)", lambda c: c * 0.04401),
        ("nee", "NEE (mg CO2 m-2 s-1)", lambda c: c),
        ("nee", "NEE (gC m-2 d-1)", lambda c: c * 12.011e-6 * 86400),
        ("nee", "NEE (g C m-2 30min-1)", lambda c: c * 12.011e-6 * 1800),
        ("nee", "NEE (gC/m2/30min)", lambda c: c * 12.011e-6 * 1800),
        ("nee", "NEE (g C m-2)", lambda c: c * 12.011e-6 * 1800),
        ("rg", "SlrMJ_Tot (MJ/m^2)", lambda c: c * 1800e-6),
        ("nee", "NEE", lambda c: -c),
        ("nee", "NEP", lambda c: -c),
    ],
)
def test_units_and_signs_are_put_right(summer, name, header, change):
    table = summer.drop(columns=name).assign(**{header: change(summer[name])})
    np.testing.assert_allclose(read(table)[name], summer[name], atol=1e-6)


def test_each_file_has_its_own_units_and_sign(summer):
    later = summer[1000:].assign(
        ta=lambda t: t.ta + 273.15, vpd=lambda t: t.vpd / 10, nee=lambda t: -t.nee
    )
    columns = ["nee", "ta", "vpd"]
    np.testing.assert_allclose(read([summer[:1000], later])[columns], summer[columns], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("ta", lambda c: c + 273.15),
        ("vpd", lambda c: c * 100),
        ("vpd", lambda c: c / 10),
        ("nee", lambda c: -c),
        ("nee", lambda c: c * 0.04401),
    ],
)
def test_a_change_within_one_file_is_refused(measured, name, change):
    measured.loc["2021-08":"2021-09", name] = change(measured.loc["2021-08":"2021-09", name])
    with pytest.raises(InputError, match="2021-08"):
        inspect(measured)


@pytest.fixture
def dormant(measured):
    """Three months in which the site only respires, and weakly."""
    winter = measured.loc[:"2021-04-01 00:00"]
    noise = np.random.default_rng(0).normal(0, 0.8, len(winter))
    return winter.assign(nee=0 * winter["nee"] + 0.5 + noise)


@pytest.mark.parametrize(
    ("cuts", "changed"), [([31, 59], 1), ([31, 59], 0), ([20, 45, 70], 3), ([45], 1)]
)
def test_a_dormant_file_of_the_other_sign_is_refused(dormant, cuts, changed):
    files = [dormant[48 * first : 48 * last] for first, last in pairwise([0, *cuts, 90])]
    np.testing.assert_allclose(read(files)["nee"], dormant["nee"])
    files[changed] = files[changed].assign(nee=-files[changed]["nee"])
    with pytest.raises(
        InputError, match=f"table {max(changed, 1) + 1} begins, nee .* another sign"
    ):
        inspect(files)
    np.testing.assert_allclose(read(files, uptake="negative")["nee"], pd.concat(files)["nee"])


def test_nights_that_turn_negative_with_the_cold_are_accepted(dormant):
    dormant["nee"] -= np.sin(np.linspace(0, np.pi, len(dormant))) ** 2
    files = [dormant[first : first + 48 * 15] for first in range(0, len(dormant), 48 * 15)]
    np.testing.assert_allclose(read(files)["nee"], dormant["nee"])


def test_a_cold_spell_on_an_open_path_is_no_reversal(dormant):
    dormant = dormant[["nee", "rg"]].assign(ta=0.0)
    dormant.loc["2021-02-01":"2021-02-10", ["nee", "ta"]] -= [0.9, 10]
    np.testing.assert_allclose(read(dormant)["nee"], dormant["nee"])


@pytest.mark.parametrize("sign", [1, -1])
def test_the_summer_shows_the_sign_where_most_nights_are_negative(measured, sign):
    warmth = np.clip(3 - abs(measured.index.day_of_year - 190) / 30, 0, 1)
    winter = np.random.default_rng(0).normal(-0.6, 0.5, len(measured)) - measured["rg"] / 200
    nee = warmth * measured["nee"] + (1 - warmth) * winter
    assert nee[measured["rg"] == 0].median() < 0
    np.testing.assert_allclose(read(measured.assign(nee=sign * nee))["nee"], nee)


def test_a_pulse_after_tillage_or_rain_is_no_other_unit(dormant):
    dormant.loc["2021-02-01":, "nee"] += 12
    np.testing.assert_allclose(read(dormant)["nee"], dormant["nee"])


def test_alkaline_soil_takes_up_by_night_for_a_season(measured):
    dryness = np.clip(2 - abs(measured.index.day_of_year - 60) / 45, 0, 1) ** 0.1
    soil = np.random.default_rng(0).normal(-0.45, 0.3, len(measured)) + measured["rg"] / 300
    nee = dryness * soil + (1 - dryness) * measured["nee"]
    np.testing.assert_allclose(read(measured.assign(nee=nee))["nee"], nee)


@pytest.mark.parametrize(("night", "per_watt"), [(-0.5, 1 / 400), (-2.5, 0)], ids=["soil", "lake"])
def test_a_weak_uptake_by_night_is_not_reversed_unasked(measured, summer, night, per_watt):
    noise = np.random.default_rng(0).normal(0, 0.8, len(summer))
    weak = summer.assign(nee=0 * summer["nee"] + night + per_watt * summer["rg"] + noise)
    for files in (weak, [weak, measured.loc["2021-09"]]):
        with pytest.raises(InputError, match="--uptake negative if it is right"):
            inspect(files)
    np.testing.assert_allclose(read(weak, uptake="negative")["nee"], weak["nee"])


def test_what_is_ambiguous_stops(summer):
    in_mg = summer.assign(nee=summer["nee"] * 0.04401)
    with pytest.raises(InputError, match='--unit nee="mg CO2 m-2 s-1"'):
        inspect(in_mg)
    with pytest.raises(InputError, match='--unit nee="mg CO2 m-2 s-1"'):
        inspect(in_mg.rename_axis("TIMESTAMP_END"))
    np.testing.assert_allclose(read(in_mg, unit="nee=mg CO2 m-2 s-1")["nee"], summer["nee"])
    with pytest.raises(InputError, match="--column par=rg"):
        inspect(summer.assign(rg=summer["par"]).drop(columns="par"))
    with pytest.raises(InputError, match="cannot be in kPa"):
        inspect(summer, unit="vpd=kPa")
    nights = -summer.loc[summer["rg"] == 0, ["nee"]]
    with pytest.raises(InputError, match="--uptake positive"):
        inspect(nights)
    assert read(nights, uptake="positive")["nee"].median() > 0


def test_a_total_is_that_of_the_loggers_own_interval(summer):
    minutes = (summer["rg"].resample("10min").bfill() * 600e-6).rename("Rg (MJ m-2)")
    np.testing.assert_allclose(read(minutes.to_frame())["rg"][1:], summer["rg"][1:], atol=1e-6)


def test_light_that_is_too_dim_for_its_unit(summer, measured, site):
    in_watts = summer[["nee"]].assign(par=summer["par"] / 4.57)
    with pytest.raises(InputError, match='--unit par="W m-2"'):
        inspect(in_watts, **site)
    np.testing.assert_allclose(read(in_watts, **site, unit="par=W m-2")["par"], summer["par"])
    with pytest.raises(InputError, match='--unit par="W m-2"'):
        inspect(measured[["par"]] / 4.57)
    with pytest.raises(InputError, match='--unit rg="MJ m-2"'):
        inspect(summer[["rg"]] * 1800e-6)
    assert read(measured.loc["2021-12", ["par"]], **site)["par"].max() < 1000


@pytest.mark.parametrize("name", ["rg", "par"])
@pytest.mark.parametrize("change", [lambda c: c + 25, lambda c: c.where(c > 0)])
def test_nights_are_dark_whatever_the_sensor_writes(summer, site, name, change):
    found = read(change(summer[[name]]), **site)[name]
    np.testing.assert_allclose(found, summer[name], atol=1e-9)


def test_the_wrong_hemisphere(summer, site):
    with pytest.raises(InputError, match="fits latitude 48, not -48"):
        inspect(summer, **site | {"latitude": -48})


def test_sign_under_the_midnight_sun(summer):
    tundra = summer.assign(nee=summer["nee"] / 6, rg=summer["rg"] + 20)[["nee", "rg"]]
    assert "Nothing shows" not in " ".join(inspect(tundra).assumptions)
    with pytest.raises(InputError, match="rises with the light"):
        inspect(tundra.assign(nee=-tundra["nee"]))


@pytest.mark.parametrize(
    "fill", [lambda c: c.fillna(0), lambda c: c.interpolate().round(3), lambda c: c.ffill()]
)
def test_what_was_written_into_gaps_is_not_measured(summer, fill):
    gaps = summer["nee"].isna()
    found = read(summer.assign(nee=fill(summer["nee"])))["nee"]
    assert found[gaps].isna().mean() > 0.8
    assert found[~gaps].notna().mean() > 0.98


def test_sign_without_radiation_and_in_a_city(summer):
    np.testing.assert_allclose(read(-summer[["nee"]])["nee"], summer["nee"])
    city = summer.assign(nee=abs(summer["nee"]) + 5)
    np.testing.assert_allclose(read(city)["nee"], city["nee"])
    np.testing.assert_allclose(read(city.assign(nee=-city["nee"]))["nee"], city["nee"])


@pytest.mark.parametrize("minutes", [0, 15, 30])
def test_the_sun_shows_what_a_stamp_marks(summer, site, minutes):
    part = summer[7:-9]
    moved = part.set_axis((part.index - pd.Timedelta(minutes=minutes)).rename("time"))
    assert read(moved, **site).index.tolist() == part.index.tolist()


def test_whole_days_from_midnight_are_starts(summer):
    moved = summer.set_axis((summer.index - pd.Timedelta("30min")).rename("time"))
    assert read(moved).index[0] == summer.index[0]
    assert read(moved, stamp="end").index[0] == moved.index[0]


def test_a_clock_in_utc(summer, site, quick):
    utc = summer.set_axis(summer.index - pd.Timedelta("1h"))
    with pytest.raises(InputError, match=r"1\.0 h ahead of the sun.*--time-zone UTC"):
        inspect(utc, **site)
    assert read(utc, **site, time_zone="UTC").index.tolist() == summer.index.tolist()
    assert read(utc.tz_localize("UTC"), **site).index.tolist() == summer.index.tolist()
    with pytest.raises(InputError, match="--utc-offset"):
        quick(utc.tz_localize("UTC"), utc_offset=None)
    with pytest.raises(InputError, match="--utc-offset"):
        quick(utc, utc_offset=None, time_zone="Etc/UTC")
    with pytest.raises(InputError, match="west is negative"):
        inspect(summer, **site | {"longitude": -11})
    with pytest.raises(InputError, match="west is negative"):
        inspect(utc, **site | {"longitude": -100}, time_zone="UTC")
    with pytest.raises(InputError, match="not local time"):
        inspect(summer.shift(freq="-10h"))


def test_daylight_saving(measured, site):
    local = measured.index.tz_localize("Etc/GMT-1").tz_convert("Europe/Berlin").tz_localize(None)
    with pytest.raises(InputError, match="daylight saving"):
        inspect(measured.set_axis(local), **site)
    found = read(measured.set_axis(local), **site, time_zone="Europe/Berlin")
    assert len(found) == len(measured) - 4
    np.testing.assert_allclose(found["ta"], measured.loc[found.index, "ta"])


def test_flux_and_weather_on_different_clocks(summer):
    weather = summer[["rg", "ta"]]
    with pytest.raises(InputError, match="2 h after the weather file"):
        inspect([summer[["nee"]].shift(freq="2h"), weather])
    assert len(read([summer[["nee"]], weather])) == len(summer)


@pytest.mark.parametrize(
    ("latitude", "longitude", "offset"), [(48, 11, 1), (-35, 148, 10), (69, -150, -9)]
)
def test_the_sun_agrees_with_pvlib(latitude, longitude, offset):
    local = pd.date_range("2021", "2022", freq="37h")
    utc = (local - pd.Timedelta(hours=offset)).tz_localize("UTC")
    expected = np.sin(np.radians(get_solarposition(utc, latitude, longitude)["elevation"]))
    found = sine_of_elevation(local.to_numpy(), latitude, longitude, offset)
    np.testing.assert_allclose(found, expected, atol=0.02)
