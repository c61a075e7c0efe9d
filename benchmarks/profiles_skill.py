"""How much of a known bias the default removes, and how fast it trains.

    python benchmarks/profiles_skill.py

Each world has two years of simulated pairs with 1 K of heavy-tailed noise and a bias of 0.6 K rms.
The share removed is 1 - rms(bias left) / rms(bias), on profiles of a third year.
"""

import time

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from earthfit.profiles import correct, fit
from earthfit.profiles.models import MODELS
from earthfit.profiles.models.base import place_features
from earthfit.profiles.options import FitOptions
from earthfit.profiles.simulate import simulated_pairs


def waves(north, east, depth, year):
    return (
        np.cos(2 * north) * (1 + 0.5 * depth)
        + 0.7 * np.sin(2 * east) * np.cos(north)
        + 0.9 * np.sin(north) * np.sin(year)
        + 0.4 * np.sin(2.5 * depth)
    )


def patches(north, east, depth, year):
    def patch(latitude, longitude):
        return np.exp(-(((north - latitude) / 0.45) ** 2) - ((east - longitude) / 0.8) ** 2)

    return 2 * patch(0.6, 1.7) * (1 + np.cos(year)) - 2 * patch(-0.4, -1) + abs(north) * depth


def edges(north, east, depth, year):
    region = (east > 0) & (east < 1.5) & (north > 0)
    return (abs(north) < 0.4) * np.cos(year) + region - 0.7 * (depth < -0.2) + 0.3 * np.sin(north)


SHAPES = {"smooth": None, "waves": waves, "patches": patches, "sharp edges": edges}


def world(shape, seed, **settings):
    pairs = simulated_pairs(seed, bias=shape is None, **settings)
    if shape is None:
        return pairs
    north, east = np.radians(pairs[["latitude", "longitude"]].to_numpy().T)
    year = 2 * np.pi * pairs["time"].dt.day_of_year / 365.25
    bias = shape(north, east, np.log(pairs["pressure"] / 150), year)
    bias *= 0.6 / rms(bias)
    return pairs.assign(temperature=pairs["temperature"] + bias, true_bias=bias)


def rms(values):
    return np.sqrt(np.mean(values**2))


def recovery():
    print(f"{'Bias':<12}{'Pairs':>8}  {'Saved':<9}{'Removed':>8}{'Kept':>6}{'In 90%':>8}")
    for name, shape in SHAPES.items():
        for profiles in (4_000, 10_000, 30_000):
            fitted = fit(world(shape, 1, profiles=profiles), published=False)
            later = world(shape, 2, profiles=2000, start="2023-01-01", days=365)
            rows = correct(fitted, later).corrected
            warmed = correct(fitted, later.assign(temperature=later["temperature"] + 2)).corrected
            left = rows["true_bias"] + rows["corrected"] - rows["temperature"]
            print(
                f"{name:<12}{5 * profiles:>8,}  {fitted.model.name:<9}"
                f"{1 - rms(left) / rms(rows['true_bias']):>8.1%}"
                f"{(warmed['corrected'] - rows['corrected']).mean() / 2:>6.0%}"
                f"{rows['reference'].between(rows['lower'], rows['upper']).mean():>8.1%}"
            )


def without_bias(worlds=25):
    later = simulated_pairs(0, profiles=1000, start="2023-01-01", days=365)
    for days, weather in [(730, 0), (730, 0.5), (180, 0.5), (60, 0.5), (10, 0.5)]:
        settings = {"profiles": 2000, "days": days, "bias": 0, "weather": weather}
        fits = [fit(simulated_pairs(seed, **settings), published=False) for seed in range(worlds)]
        change = max(correct(fitted, later).summary["rms_change"] for fitted in fits)
        identities = sum(fitted.model.name == "none" for fitted in fits)
        print(
            f"No bias, {days} days, {weather} K of passing weather: {identities} of {worlds} save "
            f"the identity; the largest change is {change:.3f} K rms"
        )


def published():
    """Show what the paper's models make of pairs with and without a bias."""
    for bias in (1, 0):
        fitted = fit(simulated_pairs(bias=bias))
        table = fitted.scores[["gain", "anomaly_kept"]].unstack("period").round(3)
        print(f"50,000 pairs, {bias} times the bias: {fitted.model.name} is saved", table, sep="\n")


def scikit_learns_forest(pairs, _):
    inputs = np.column_stack([pairs["temperature"], place_features(pairs)[:, [0, 1, 3]]])
    RandomForestRegressor(100, n_jobs=-1).fit(inputs, pairs["reference"])


def training():
    """Train on one level, as the paper does."""
    trainers = {"scikit-learn's forest": scikit_learns_forest}
    trainers |= {name: MODELS[name].fit for name in ("forest", "boosted")}
    pairs, spent = simulated_pairs(profiles=100_000, levels=[150]), []
    for name, train in trainers.items():
        train(pairs[::500], FitOptions())  # Loads the libraries and kernels.
        wall, cpu = time.perf_counter(), time.process_time()
        train(pairs, FitOptions())
        spent.append(np.array([time.perf_counter() - wall, time.process_time() - cpu]))
        figures = "{:.2f} s, {:.2f} CPU s; {:.0f}x, and {:.0f}x in CPU time"
        print(f"{len(pairs):,} pairs, {name}:", figures.format(*spent[-1], *spent[0] / spent[-1]))


if __name__ == "__main__":
    recovery()
    without_bias()
    published()
    training()
