"""Run every job on simulated inputs, in the formats that users bring."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr

from earthfit.language import tr
from earthfit.options import JobOptions
from earthfit.report.demo import Shown
from earthfit.report.folder import write_folder
from earthfit.report.formats import csv_bytes
from earthfit.wind import Projection, pool, project, resource
from earthfit.wind.bayes.methods import HEADLINE
from earthfit.wind.simulate import World, change_table, wind_world

REFERENCE, TURBINE, CHANGES = (
    "simulated_reanalysis.nc",
    "simulated_turbine.csv",
    "simulated_changes.csv",
)


def demonstrate(folder: Path, options: JobOptions) -> Iterator[Shown]:
    """Write the simulated files, and run each job on them."""
    world, (table, changes) = wind_world(options.seed), change_table(options.seed, cases=12)
    inputs = write_folder(folder / "inputs", dict(world_files(world)) | {CHANGES: csv_bytes(table)})
    common = options.model_dump()
    turbine, seed = f"--turbine inputs/{TURBINE} --hub-height 100", f"--seed {options.seed}"

    site = resource(inputs / REFERENCE, inputs / TURBINE, hub_height=100, **common)
    miss = np.mean(abs(site.grid["power"].to_numpy()[:4] / world.power() - 1))
    truth = tr(
        "Its seasonal power is within {miss:.1%} of the simulated truth, on average.", miss=miss
    )
    yield Shown(site, truth, f"inputs/{REFERENCE} {turbine}")

    settings = common | world.periods | {"hub_height": 100}
    result = project(inputs / "models", inputs / REFERENCE, inputs / TURBINE, **settings)
    truth = _against_truth(result, world)
    periods = "--present {present} --future {future}".format(**world.periods)
    yield Shown(
        result, truth, f"inputs/models --reference inputs/{REFERENCE} {turbine} {periods} {seed}"
    )

    result = pool(inputs / CHANGES, **common)
    rows = result.posterior[result.posterior["method"] == HEADLINE]
    count = ((rows["q05"] <= changes) & (changes <= rows["q95"])).sum()
    truth = tr(
        "Its 90% interval holds the simulated true change in {count} of {cases} cases.",
        count=count,
        cases=len(rows),
    )
    yield Shown(result, truth, f"inputs/{CHANGES} {seed}")


def _against_truth(result: Projection, world: World) -> str:
    low, high = (
        result.statistic(result.headline, q).sel(pooling=HEADLINE)[:4] for q in ("q05", "q95")
    )
    change = world.power(future=True) - world.power()
    return tr(
        "Its 90% interval holds the simulated true change in {held:.0%} of cells and seasons.",
        held=float(((low <= change) & (change <= high)).mean()),
    )


def world_files(world: World) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each of a world's files, named as CMIP names them."""

    def packed(data: xr.Dataset) -> bytes:
        encoding = {
            "sfcWind": {"dtype": "int16", "scale_factor": np.float32(0.01), "_FillValue": -1}
        }
        return bytes(data.to_netcdf(engine="netcdf4", encoding=encoding))

    yield TURBINE, csv_bytes(world.turbine)
    yield REFERENCE, packed(world.reference())
    for data in world.members():
        name = "sfcWind_day_{source_id}_{experiment_id}_{variant_label}_gn.nc".format(**data.attrs)
        yield f"models/{name}", packed(data)
