"""Simulated proxies with a known truth, for the demo, the tests and the benchmarks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.validation.series import redden

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class World:
    """Simulated data, indexed by year.

    Attributes
    ----------
    truth
        The index in every year.
    target
        Its last years, which stand for the instrumental record.
    """

    proxies: pd.DataFrame
    truth: pd.Series
    target: pd.Series


def red_noise(rng: np.random.Generator, persistence: Floats, size: int) -> Floats:
    """Draw a stationary AR(1) series of unit variance for each `persistence`: (year, series)."""
    return redden(rng.standard_normal((size, len(persistence))).T, persistence[:, None]).T


def pseudoproxy_world(
    seed: int = 0,
    *,
    informative: int = 15,
    unrelated: int = 32,
    saturating: bool = False,
    start: int = 1000,
    end: int = 2000,
    overlap: int = 51,
) -> World:
    """Simulate an index and proxies of which some record it, through red noise.

    The index is 0.9 AR1(0.2) + 0.436 AR1(0.95). Each `informative` proxy correlates with the
    signal by 0.25 to 0.55, of either sign. The signal is the index or, if `saturating`,
    tanh(1.5 index). Proxy noise is AR1(0.1 to 0.6).
    """
    rng = np.random.default_rng(seed)
    size = end - start + 1
    truth = red_noise(rng, np.array([0.2, 0.95]), size) @ [0.9, 0.436]
    signal = np.tanh(1.5 * truth) / np.tanh(1.5 * truth).std() if saturating else truth
    strength = rng.uniform(0.25, 0.55, informative) * rng.choice([-1, 1], informative)
    correlation = np.append(strength, np.zeros(unrelated))
    noise = red_noise(rng, rng.uniform(0.1, 0.6, len(correlation)), size)
    proxies = correlation * signal[:, None] + np.sqrt(1 - correlation**2) * noise
    return _world(proxies, truth, end, overlap)


def unrelated_world(
    seed: int = 0,
    *,
    persistent: bool = False,
    trending: bool = False,
    records: int = 47,
    start: int = 1000,
    end: int = 2000,
    overlap: int = 51,
) -> World:
    """Simulate an index and proxies that have nothing to do with each other.

    If `persistent`, the index is AR1(0.95 to 0.98) and the proxies AR1(0.6 to 0.95). If
    `trending`, the index rises by 1 to 4 standard deviations during the overlap, and each
    proxy by an amount of its own.
    """
    rng = np.random.default_rng(seed)
    size = end - start + 1
    index_memory, proxy_memory = (
        ((0.95, 0.98), (0.6, 0.95)) if persistent else ((0.1, 0.4), (0.1, 0.6))
    )
    truth = red_noise(rng, rng.uniform(*index_memory, 1), size)[:, 0]
    proxies = red_noise(rng, rng.uniform(*proxy_memory, records), size)
    if trending:
        ramp = np.interp(np.arange(size), [size - overlap, size - 1], [0, 1])
        truth += rng.uniform(1, 4) * ramp
        proxies += rng.normal(0, 2, records) * ramp[:, None]
    return _world(proxies, truth, end, overlap)


def cycles_in_noise(
    seed: int = 0,
    *,
    periods: Sequence[float] = (11, 64),
    noise: float = 0.6,
    persistence: float = 0.3,
    rise: float = 2.0,
    start: int = 1001,
    end: int = 2000,
) -> pd.Series:
    """Simulate sinusoids of amplitude 1 on a straight `rise`, in AR(1) noise of sd `noise`."""
    rng = np.random.default_rng(seed)
    years = np.arange(start, end + 1)
    values = noise * red_noise(rng, np.array([persistence]), len(years))[:, 0]
    values += np.linspace(0, rise, len(years))
    for period in periods:
        values += np.sin(2 * np.pi * (years / period + rng.random()))
    return pd.Series(values, pd.Index(years, name="year"), name="simulated_cycles")


def echoing_series(series: pd.Series, period: float, seed: int = 0) -> pd.Series:
    """Simulate a series that shares the swings of another near `period` years, and nothing else."""
    band = np.exp(-(((np.fft.rfftfreq(len(series)) * period - 1) / 0.35) ** 4))
    swing = np.fft.irfft(band * np.fft.rfft(series - series.mean()), len(series))
    noise = red_noise(np.random.default_rng([seed, 1]), np.array([0.3]), len(series))[:, 0]
    return pd.Series(swing / swing.std() + noise, series.index, name="simulated_echo")


def pressure_field(annual: pd.Series, seed: int = 0) -> "xr.Dataset":
    """Simulate monthly sea-level pressure whose seesaw between 35N and 65N follows an index.

    Waves around each circle of latitude, which the zonal mean removes, hide it at single points.
    """
    import xarray as xr

    rng = np.random.default_rng(seed)
    time = pd.date_range(f"{annual.index[0]}-01-01", periods=12 * len(annual), freq="MS")
    latitude, longitude = np.arange(85.0, 15, -10), np.arange(0.0, 360, 20)
    weather = rng.standard_normal((len(annual), 12))
    mode = (annual.to_numpy()[:, None] + weather - weather.mean(axis=1, keepdims=True)).ravel()
    seesaw = np.interp(latitude, [25, 35, 65, 85], [0.5, 1, -2, -3])
    seasons = np.cos(2 * np.pi * (time.month.to_numpy() - 1) / 12)
    zonal = 1013 + np.outer(mode, seesaw) + 3 * seasons[:, None]
    crests = rng.uniform(0, 2 * np.pi, (*zonal.shape, 1))
    field = zonal[..., None] + 6 * np.sin(2 * np.radians(longitude) + crests)
    field += rng.standard_normal(field.shape)
    described = {"units": "hPa", "standard_name": "air_pressure_at_mean_sea_level"}
    return xr.Dataset(
        {"slp": (("time", "lat", "lon"), field.astype(np.float32), described)},
        {
            "time": time,
            "lat": ("lat", latitude, {"units": "degrees_north"}),
            "lon": ("lon", longitude, {"units": "degrees_east"}),
        },
    )


def ring_widths(signal: pd.Series, seed: int = 0, *, trees: int = 12) -> pd.DataFrame:
    """Simulate two cores of each tree, in mm: growth that slows with age, times a common signal."""
    rng = np.random.default_rng(seed)
    common, cores = ((signal - signal.mean()) / signal.std()).to_numpy(), {}
    for tree in range(1, trees + 1):
        first = int(rng.integers(len(signal) // 2)) if tree > trees // 2 else 0
        age = np.arange(len(signal) - first)
        growth = rng.uniform(1, 2.5) * np.exp(-age / rng.uniform(30, 90)) + rng.uniform(0.4, 0.9)
        own = 0.22 * common[first:] + 0.18 * rng.standard_normal(len(age))
        for side in "AB":
            widths = growth * np.exp(own + 0.1 * rng.standard_normal(len(age)))
            cores[f"SIM{tree:02}{side}"] = pd.Series(widths.round(2), signal.index[first:])
    return pd.DataFrame(cores)


def _world(proxies: Floats, truth: Floats, end: int, overlap: int) -> World:
    years = pd.Index(np.arange(end - len(truth) + 1, end + 1), name="year")
    names = [f"simulated_{number:02}" for number in range(1, proxies.shape[1] + 1)]
    index = pd.Series(truth, years, name="simulated_index")
    return World(pd.DataFrame(proxies, years, names), index, index.iloc[-overlap:])
