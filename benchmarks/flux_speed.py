"""Time the flux workflow, against diive and scikit-learn.

    python benchmarks/flux_speed.py DATA [DIIVE_PYTHON]

DATA is the folder of real flux data, with the two files of SITES in data/.
diive needs Python 3.12, in an environment of its own:

    python3.12 -m venv diive && diive/bin/pip install diive==0.92.0

and DIIVE_PYTHON is then diive/bin/python. Without it, that comparison is left out.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
SITES = {
    "DE-Tha": ("Example_DETha98.txt", (51.0, 13.6, 1)),
    "FR-Hes": ("FR-Hes_europe-fluxdata_2016.txt.gz", (48.67, 7.06, 1)),
}


def our_steps(tower):
    import numpy as np

    from earthfit.flux.budget import day, mds, night
    from earthfit.flux.ustar import estimate_thresholds, too_calm

    thresholds = estimate_thresholds(tower, 100, seed=0)
    yield "u* bootstrap"
    calm = too_calm(tower, thresholds.annual[0][thresholds.season_of_row])
    tower = mds.fill_weather(tower.with_columns({"nee": np.where(calm, np.nan, tower["nee"])}))
    filling = mds.fill_gaps(tower["nee"], tower, rows=np.ones(len(tower), bool))
    yield "MDS"
    e0 = night.estimate_e0(tower, 5.0)
    night.partition_by_night(tower, e0)
    yield "night"
    day.partition_by_day(tower, filling.sd, e0)
    yield "day"


def against_diive(data, scratch, python):
    """Both sides are timed on their second pass, with the data in memory."""
    from earthfit.flux import process
    from earthfit.flux.tower import Site

    for site, (name, position) in SITES.items():
        options = Site(*position)._asdict() | {"screening": False, "bootstraps": 0, "ml": False}
        result = process(data / name, **options)
        tower = result.filtered.tower.with_columns({"nee": result.filtered.screened})
        for _ in range(2):
            ours, started = {}, time.process_time()
            for step in our_steps(tower):
                ours[step], started = time.process_time() - started, time.process_time()
        table = result.fluxes.assign(nee=tower["nee"], middle=tower.middle)
        table.to_csv(scratch / "table.csv", index=False)
        numbers = map(str, [*position, result.annual["ustar_threshold"].iloc[0]])
        command = [
            python,
            Path(__file__).with_name("flux_diive.py"),
            scratch / "table.csv",
            *numbers,
        ]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        theirs = json.loads(output.splitlines()[-1])
        ours["all"], theirs["all"] = sum(ours.values()), sum(theirs.values())
        for step, seconds in ours.items():
            peer = theirs[step]
            print(f"{site} {step:<14}{seconds:7.3f} s, diive {peer:6.3f} s: {peer / seconds:4.0f}x")


def against_scikit_learn(data):
    """Fit 100 networks of 7-4-1 to the same rows, and score them on the same held-out days."""
    import numpy as np
    from sklearn.metrics import r2_score
    from sklearn.neural_network import MLPRegressor

    from earthfit.flux import drivers
    from earthfit.models.network import fit_networks

    sample = drivers(data / SITES["FR-Hes"][0], repeats=5, published=False).sample
    test = sample.days % 4 == 0
    rows = np.column_stack([sample.x, sample.y])
    rows = (rows - rows[~test].mean(axis=0)) / rows[~test].std(axis=0)
    x, y = rows[~test, :-1].copy(), rows[~test, -1].copy()

    def theirs(steps):
        settings = {"activation": "logistic", "solver": "lbfgs", "alpha": 0.01, "max_iter": steps}
        return lambda seed: MLPRegressor(hidden_layer_sizes=4, random_state=seed, **settings).fit(
            x, y
        )

    trainers = {"earthfit": lambda seed: fit_networks(x, y, seeds=[seed])[0]}
    trainers |= {f"L-BFGS, {steps} steps": theirs(steps) for steps in (50, 100, 200, 400)}
    for name, train in trainers.items():
        started = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            networks = [train(seed) for seed in range(100)]
        seconds = time.process_time() - started
        fitted, held_out = (
            np.mean([r2_score(part[:, -1], network.predict(part[:, :-1])) for network in networks])
            for part in (rows[~test], rows[test])
        )
        print(f"100 networks, {name:<20}{seconds:6.2f} s, R2 {fitted:.4f}, held out {held_out:.4f}")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "data"
    with tempfile.TemporaryDirectory() as temporary:
        if len(sys.argv) > 2:
            against_diive(folder, Path(temporary), sys.argv[2])
    against_scikit_learn(folder)
