"""Time collocation and the reading of profile files against xarray.

    python benchmarks/profiles_speed.py DATA/profiles [collocate] [read]

`collocate` simulates a compressed reference of 1 GB, laid out like a download of ERA5, and ten such
files; it needs 11 GB in the temporary folder. `read` copies the CDAAC files in DATA/profiles/ro.
The peers need nothing beyond earthfit's own dependencies.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

from timing import EARTHFIT, measure

POINTS, HOURS, LEVELS = 150_000, 264, (200, 150)
CHUNK = (66, 1, 181, 360)
FILES = 2000

PEER = """
import sys, pandas as pd, xarray as xr
method, points, reference, out = sys.argv[1:]
table = pd.read_csv(points, parse_dates=["time"])
at = {"valid_time": table.time, "latitude": table.latitude, "longitude": table.longitude % 360}
at["pressure_level"] = table.pressure
at = {name: xr.DataArray(values.to_numpy(), dims="point") for name, values in at.items()}
if method == "linear":
    found = xr.open_dataset(reference).t.interp(at)
else:
    found = xr.open_dataset(reference, chunks={}).t.sel(at, method="nearest")
table.assign(reference=found.to_numpy()).to_csv(out, index=False)
"""


def write_inputs(folder):
    """Write one reference, nine copies at later times, and points for the first and for all."""
    import h5py
    import netCDF4
    import numpy as np

    from earthfit.profiles.simulate import simulated_pairs, simulated_reference

    grid = simulated_reference(days=1, hours=24, degrees=0.25, levels=LEVELS)
    first, rng = folder / "era5" / "0.nc", np.random.default_rng(0)
    first.parent.mkdir()
    with netCDF4.Dataset(first, "w") as file:
        axes = {name: grid[name].values for name in grid["t"].dims}
        axes["valid_time"] = np.arange(HOURS)
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, values.dtype, [name])[:] = values
        file["valid_time"].units, file["pressure_level"].units = "hours since 2021-01-01", "hPa"
        settings = {"zlib": True, "complevel": 1, "chunksizes": CHUNK, "fill_value": np.nan}
        file.createVariable("t", "f4", list(axes), **settings).units = "K"
    with h5py.File(first, "r+") as file:
        # Each chunk holds the same field, which compresses about as ERA5 does.
        field = grid["t"].values[0, 0, :181, :360] + rng.normal(0, 0.3, CHUNK)
        rounded = (np.round(field * 4096) / 4096).astype("f4")
        packed = zlib.compress(rounded.view("u1").reshape(-1, 4).T.tobytes(), 1)
        for chunk in file["t"].iter_chunks():
            file["t"].id.write_direct_chunk([part.start for part in chunk], packed)
    for copy in range(1, 10):
        with netCDF4.Dataset(shutil.copy(first, first.with_stem(str(copy))), "a") as file:
            file["valid_time"][:] += copy * HOURS
    for name, hours in [("one", HOURS), ("ten", 10 * HOURS)]:
        points = simulated_pairs(
            profiles=POINTS // len(LEVELS), days=(hours - 1) / 24, levels=LEVELS
        )
        points["time"] = points["time"].dt.tz_localize(None)
        points.iloc[:, :6].to_csv(folder / f"{name}.csv", index=False)


def collocate(folder):
    subprocess.run([sys.executable, __file__, "--write", folder], check=True)
    points, first = folder / "one.csv", folder / "era5" / "0.nc"
    print(f"{POINTS:,} points; the reference has {first.stat().st_size / 1e9:.2f} GB")
    job = [*EARTHFIT, "profiles", "collocate", "--reference"]
    for method, peer in [("linear", "xarray interp"), ("nearest", "xarray sel, with Dask")]:
        command = [*job, first, points, "--method", method, "--out", folder / method]
        theirs = measure(
            peer, [sys.executable, "-c", PEER, method, points, first, folder / f"{method}.csv"]
        )
        for label, flags in [("with its report", []), ("without", ["--no-report"])]:
            ours = measure(f"earthfit, {method}, {label}", [*command, *flags])
            print(f"  {theirs.wall / ours.wall:.1f}x, and {theirs.cpu / ours.cpu:.1f}x in CPU time")
    command = [*job, first.parent, folder / "ten.csv", "--out", folder / "ten"]
    measure("earthfit, linear, ten times the reference", command)
    compare(folder)


def compare(folder):
    import pandas as pd

    for method in ("linear", "nearest"):
        tables = map(pd.read_csv, [folder / method / "pairs.csv", folder / f"{method}.csv"])
        both = pd.merge(*tables, on=["profile", "pressure"])
        agreeing = (both["reference_x"] - both["reference_y"]).abs() < 1e-3
        print(f"{method}: {agreeing.mean():.2%} of {len(both):,} values agree with xarray's")


def read(data, folder):
    import warnings

    import xarray as xr

    from earthfit.profiles import inspect

    def with_xarray(paths):
        for path in paths:
            with xr.open_dataset(path) as file:
                [file[name].values for name in ("MSL_alt", "Temp", "Pres", "Lat", "Lon")]

    def seconds(work, *arguments, **options):
        started = time.process_time()
        work(*arguments, **options)
        return time.process_time() - started

    warnings.simplefilter("ignore")
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # The CPU time of other processes would not count.
    dry, moist = (next((data / "ro").glob(f"{product}*")) for product in ("atmPrf", "wetPrf"))
    xr.open_dataset(moist, decode_cf=False).to_netcdf(folder / "wetPrf.nc4")
    for label, path in [
        ("atmPrf", dry),
        ("wetPrf", moist),
        ("wetPrf as NetCDF-4", folder / "wetPrf.nc4"),
    ]:
        copies = folder / "copies"
        copies.mkdir()
        paths = [shutil.copy(path, copies / f"{number}_nc") for number in range(FILES)]
        with_xarray(paths[:1])
        inspect(paths[:1], level=150)
        theirs = 400 / seconds(with_xarray, paths[:400])
        ours = FILES / seconds(inspect, copies, level=(500, 300, 200, 150, 100, 50))
        print(
            f"{label:<20} files a CPU second: xarray {theirs:,.0f}, earthfit {ours:,.0f}, "
            f"{ours / theirs:.1f}x"
        )
        shutil.rmtree(copies)


if __name__ == "__main__":
    if sys.argv[1] == "--write":
        write_inputs(Path(sys.argv[2]))
        sys.exit()
    parts = sys.argv[2:] or ["collocate", "read"]
    with tempfile.TemporaryDirectory() as scratch:
        if "collocate" in parts:
            collocate(Path(scratch))
        if "read" in parts:
            read(Path(sys.argv[1]), Path(scratch))
