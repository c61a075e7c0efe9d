"""Run every job on simulated stations, in the formats that users bring."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from earthfit.fog import climatology, diagnose, nowcast, predict
from earthfit.fog.options import FOG_VISIBILITY
from earthfit.fog.simulate import UPWIND_HOURS, foggy_region, knmi_text
from earthfit.language import tr
from earthfit.options import JobOptions
from earthfit.report.demo import Shown
from earthfit.report.folder import write_folder
from earthfit.report.formats import csv_bytes

STATION, NEIGHBOUR = "simulated_knmi.txt", "simulated_upwind.csv"

_LEAD = 4


def demonstrate(folder: Path, options: JobOptions) -> Iterator[Shown]:
    """Write the simulated files, and run each job on them."""
    here, upwind = foggy_region(options.seed).values()
    files = {STATION: knmi_text(here).encode(), NEIGHBOUR: csv_bytes(upwind)}
    inputs = write_folder(folder / "inputs", files)
    station, neighbour, common = inputs / STATION, inputs / NEIGHBOUR, options.model_dump()
    alone = f"inputs/{STATION} --seed {options.seed}"
    both = f"{alone} --neighbour inputs/{NEIGHBOUR}"
    foggy = (here.set_index("time")["visibility (m)"] < FOG_VISIBILITY).tz_localize(None)
    issued = _before_fog(foggy)
    truths = _truths(foggy, issued)

    yield Shown(climatology(station, **common), truths[0], alone)
    yield Shown(diagnose(station, **common), truths[1], alone)
    yield Shown(nowcast(station, neighbour, **common), truths[2], both)
    outlook = predict(folder / "nowcast", station, neighbour, issued=issued, **common)
    yield Shown(outlook, truths[3], f"nowcast {both} --issued {issued:%Y-%m-%dT%H:%M}")


def _before_fog(foggy: pd.Series) -> pd.Timestamp:
    """Return a time some hours before the last fog that followed 12 clear hours and lasted 6."""
    clear_before, lasting = ~foggy.rolling(12).max().shift().astype(bool), foggy.rolling(6).min()
    return foggy.index[np.flatnonzero(clear_before & (lasting.shift(-5) == 1))[-1] - _LEAD]


def _truths(foggy: pd.Series, issued: pd.Timestamp) -> list[str]:
    coming = foggy[issued:].iloc[1:13]
    return [
        tr(
            "The simulation made {hours:,} hours of fog, mostly on winter nights.",
            hours=foggy.sum(),
        ),
        tr(
            "Simulated fog is dense in 70% of the hours with a wind of at most 2 m/s from NE to "
            "SE, and in 4% of the others."
        ),
        tr(
            "The simulated weather reaches the neighbour {hours} hours before the station.",
            hours=UPWIND_HOURS,
        ),
        tr(
            "In the simulation, fog came at +{lead} h, and filled {hours} of the next 12 hours.",
            lead=_LEAD,
            hours=coming.sum(),
        ),
    ]
