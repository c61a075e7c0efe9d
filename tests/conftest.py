import io
import os
import re
import signal
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from earthfit.paleo import reconstruct
from earthfit.paleo.simulate import pseudoproxy_world

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data, which is not ours to ship."""
    root = Path(os.environ.get("EARTHFIT_DATA", Path(__file__).parents[2] / "shared"))
    if not (root / "paleo").is_dir():
        pytest.skip(f"the real data is not in {root}; set EARTHFIT_DATA")
    return root


@pytest.fixture(scope="session")
def paleo_data(real_data):
    return real_data / "paleo"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def _workbook(text):
    content = io.BytesIO()
    pd.read_csv(io.StringIO(text)).to_excel(content, index=False, startrow=2, startcol=1)
    return content.getvalue()


def _rows(text, change):
    header, *rows = text.splitlines()
    return "\n".join([header, *change(rows), ""])


def _header(text, change):
    header, rest = text.split("\n", 1)
    return f"{change(header)}\n{rest}"


SAVED_AS = {
    "semicolons and decimal commas": lambda t: re.sub(r"(\d)\.", r"\1,", t.replace(",", ";")),
    "tabs in UTF-16": lambda t: t.replace(",", "\t").encode("utf-16"),
    "a title in GBK": lambda t: f"模拟数据\uff0c第二版\n\n{t}".encode("gbk"),
    "a title in Windows-1252": lambda t: f"Données simulées, été\n{t}".encode("cp1252"),
    "BOM and CRLF": lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda t: t.replace("\n", "\r"),
    "empty rows and columns": lambda t: "".join(f",{row},\n,,\n\n" for row in t.splitlines()),
    "spaces": lambda t: t.replace(",", " , "),
    "capitals": lambda t: _header(t, str.upper),
    "dates with month names": lambda t: re.sub(
        r"\d{4}-\d\d-\d\dT?", lambda d: f"{pd.Timestamp(d[0][:10]):%d %b %Y} ", t
    ),
    "unsorted rows": lambda t: _rows(t, lambda rows: rows[1::2] + rows[::2]),
    "repeated rows": lambda t: _rows(t, lambda rows: rows + rows[:3]),
    "xlsx": _workbook,
}


@pytest.fixture(params=SAVED_AS)
def resave(request, write):
    """Write a clean CSV text in one of the ways that people save it, under a non-ASCII path."""
    name = "数据 é/table." + ("xlsx" if request.param == "xlsx" else "csv")
    return lambda text: write(name, SAVED_AS[request.param](text))


@pytest.fixture(scope="session")
def cluster():
    """A Dask scheduler with two worker processes, on loopback."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as running:
        yield running


@pytest.fixture
def on_cluster(cluster):
    """Call a job on the cluster, and kill the first worker that finishes one of its tasks."""
    from distributed import SchedulerPlugin

    class Killer(SchedulerPlugin):
        killed = False

        def transition(self, key, start, finish, *_, worker=None, **__):
            if "apply" in key and (start, finish) == ("processing", "memory") and not self.killed:
                self.killed = True
                name = cluster.scheduler.workers[worker].name
                os.kill(cluster.workers[name].pid, signal.SIGKILL)

    def on_cluster(job, *data, **options):
        killer = Killer()
        cluster.wait_for_workers(2)
        cluster.scheduler.add_plugin(killer)
        result = job(*data, scheduler=cluster.scheduler_address, **options)
        assert killer.killed
        return result

    return on_cluster


@pytest.fixture(scope="session")
def world():
    return pseudoproxy_world(3, informative=12, unrelated=6, start=1700)


@pytest.fixture(scope="session")
def quick():
    """Reconstruct without the slow parts, unless they are asked for."""

    def quick(proxies, target, **options):
        return reconstruct(proxies, target, **{"surrogates": 0, "published": False} | options)

    return quick
