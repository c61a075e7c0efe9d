"""Time the wind posteriors and Weibull fits beside their peers, in CPU seconds on one core.

    python benchmarks/wind_speed.py [--memory]

JAGS must be on the PATH. A method's error is the root mean square miss of its 5th, 50th and 95th
percentiles, in half-widths of the central 68% interval, against a chain of 200,000 draws.
--memory runs `wind project` on a simulated ensemble instead, which takes 1.2 GB of disk.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import EARTHFIT, measure

DRAWS, LONG, CHECKED = 5000, 200_000, 16


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def simulated_cases(count):
    """Eight members with biases of one to thirty standard errors, in standard units."""
    import numpy as np

    rng = np.random.default_rng(0)
    x, d = rng.standard_t(6, (2, count, 8))
    x /= np.sqrt((x**2).mean(axis=1, keepdims=True))
    d = (d - d.mean(axis=1, keepdims=True)) / d.std(axis=1, ddof=1, keepdims=True)
    return x, d, np.zeros(count), np.exp(rng.uniform(-3.4, 0, count))


def posteriors():
    import numpy as np
    from wind_peers import gibbs, jags

    from earthfit.wind.bayes.cases import Cases
    from earthfit.wind.bayes.methods import LEVELS, estimate, methods
    from earthfit.wind.options import MethodOptions

    data = simulated_cases(2000)
    few = [values[:CHECKED] for values in data]
    cases = Cases.of(data[0], data[1], np.arange(8), data[2], data[3])
    print(
        "| Method | Solver | Cases per CPU second | Error | earthfit is faster by |\n"
        + "|---" * 5
        + "|"
    )
    for name in ("theta=1", "theta=free", "predictive"):
        long = (
            jags(name, *few, LONG, seed=2)[0]
            if name == "predictive"
            else gibbs(name, *few, LONG, 2)
        )
        truth = np.quantile(long, LEVELS, axis=1).T
        method = methods(MethodOptions(native_units=True))[name]
        estimate(method, cases[:1])
        found, seconds = timed(lambda method=method: estimate(method, cases))
        rows = {"earthfit": (len(cases) / seconds, found["quantiles"][:CHECKED])}
        if name != "predictive":
            draws, seconds = timed(lambda name=name: gibbs(name, *data, DRAWS))
            rows["NumPy Gibbs"] = (
                len(cases) / seconds,
                np.quantile(draws[:CHECKED], LEVELS, axis=1).T,
            )
        seconds = jags(name, *(values[:100] for values in data), DRAWS, keep=False)[1]
        rows["JAGS"] = 100 / seconds, np.quantile(jags(name, *few, DRAWS)[0], LEVELS, axis=1).T
        for solver, (rate, quantiles) in rows.items():
            miss = (quantiles - truth)[:, ::2] / (truth[:, 3:4] - truth[:, 1:2]) * 2
            error, gain = np.sqrt(np.mean(miss**2)), rows["earthfit"][0] / rate
            print(f"| {name} | {solver} | {rate:,.0f} | {error:.3f} | {gain:.1f}x |", flush=True)


def weibull():
    import numpy as np
    from scipy.stats import weibull_min

    from earthfit.wind.power.weibull import fit_weibull
    from earthfit.wind.records.series import DAY

    rng = np.random.default_rng(0)
    speeds = (8 * rng.weibull(rng.uniform(1.5, 3, (4000, 1)), (4000, 2500))).astype(np.float32)
    times = np.arange(2500) * DAY, np.full((1, 2500), DAY)
    fit_weibull(speeds[:1], *times)
    ours, seconds = timed(lambda: fit_weibull(speeds, *times))
    theirs, peer = timed(
        lambda: [weibull_min.fit(row, floc=0) for row in speeds[:200].astype(float)]
    )
    rate, peer_rate = len(speeds) / seconds, 200 / peer
    print(f"Weibull, series of 2,500: {rate:,.0f} a second, with their four seasons besides; "
          f"SciPy {peer_rate:,.0f}; {rate / peer_rate:.0f}x")  # fmt: skip
    for name, shapes in ("earthfit", ours["shape"][:200, 4]), ("SciPy", np.array(theirs)[:, 0]):
        logs = np.log(speeds[:200].astype(float))
        tilt = np.exp(shapes[:, None] * logs)
        score = shapes * ((tilt * logs).sum(axis=1) / tilt.sum(axis=1) - logs.mean(axis=1)) - 1
        print(f"  {name}: largest residual of the likelihood equation {abs(score).max():.0e}")


def memory():
    with tempfile.TemporaryDirectory() as folder:
        # Simulating in another process keeps this one, and so its child's peak, small.
        code = f"import wind_cases as c; c.write_world({folder!r}, 10, (50, 50), 30)"
        subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parent)
        command = [
            *EARTHFIT, "wind", "project", f"{folder}/models", "--turbine", "E-126/4200",
            "--reference", f"{folder}/simulated_reanalysis.nc", "--present", "1985-2014",
            "--future", "2070-2099", "--out", f"{folder}/out",
        ]  # fmt: skip
        measure("10 models x 2,500 cells x 60 years, daily", command)


if __name__ == "__main__":
    if "--memory" in sys.argv:
        memory()
    else:
        weibull()
        posteriors()
