import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from earthfit.cli import run
from earthfit.paleo import reconstruct
from earthfit.paleo.options import ReconstructOptions
from earthfit.parallel import report_progress

JOB = "paleo reconstruct proxies.csv --target index.csv --out out"
QUICK = f"{JOB} --surrogates 19 --no-published --no-report"


def earthfit(command):
    return run(command.split())


@pytest.fixture(autouse=True)
def folder(world, tmp_path, monkeypatch):
    world.proxies.to_csv(tmp_path / "proxies.csv")
    world.target.to_csv(tmp_path / "index.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_help_imports_nothing_heavy_and_lists_every_option():
    script = "import sys; from earthfit.cli import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "paleo", "reconstruct", "--help"]
    words = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert not words & {"numpy", "pandas", "scipy", "sklearn", "numba", "matplotlib", "pyarrow"}
    names = [*ReconstructOptions.model_fields, "target", "out", "config", "no_report"]
    assert {f"--{name.replace('_', '-')}" for name in names} <= words


def test_the_command_equals_the_function(world, capsys):
    assert earthfit(f"{QUICK} --model pls --model inverse --start 1750") == 0
    result = reconstruct(
        world.proxies,
        world.target,
        surrogates=19,
        published=False,
        model=["pls", "inverse"],
        start=1750,
    )
    saved = pd.read_csv("out/reconstruction.csv", index_col="year")
    pd.testing.assert_frame_equal(saved, result.reconstruction)
    assert result.finding in capsys.readouterr().out
    assert not Path("out/report.html").exists()


def test_run_repeats_a_job_from_anywhere_and_notices_changes(folder, monkeypatch, capsys):
    earthfit(f"{QUICK} --seed 7")
    stored = tomllib.loads(Path("out/run.toml").read_text())["options"]
    assert (stored["start"], stored["end"], stored["seed"]) == (1700, 2000, 7)
    monkeypatch.chdir(folder / "out")
    assert earthfit("run run.toml --out ../again --no-report") == 0
    for name in ("reconstruction.csv", "null.csv", "run.toml"):
        assert (folder / "again" / name).read_bytes() == Path(name).read_bytes()

    with (folder / "index.csv").open("a") as index:
        index.write("2001,0.5\n")
    assert earthfit("run run.toml") == 2
    assert re.search("has changed.*index.csv", capsys.readouterr().err)
    assert earthfit("run run.toml --allow-changes --no-report") == 0


def test_a_run_file_of_format_1_still_opens(folder):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "format-1", folder / "stored")
    assert earthfit("run stored/run.toml --out out --no-report") == 0
    stored, now = (tomllib.loads(Path(f, "run.toml").read_text()) for f in ("stored", "out"))
    del stored["options"]["files"], stored["options"]["target"]
    assert stored["options"].items() <= now["options"].items()


def test_a_run_on_objects_in_memory_cannot_be_repeated(quick, world, capsys):
    quick(world.proxies, "index.csv").save("out", report=False)
    assert earthfit("run out") == 2
    assert "objects in memory (files)" in capsys.readouterr().err


def test_flags_take_precedence_over_a_config_file(write):
    write(
        "settings/job.toml",
        'files = "../proxies.csv"\ntarget = "../index.csv"\nout = "result"\nstart = 1800\n'
        "surrogates = 5\nscreen-p = 0.1\npublished = false\nreport = false\n",
    )
    assert earthfit("paleo reconstruct --config settings/job.toml --start 1850") == 0
    options = tomllib.loads(Path("settings/result/run.toml").read_text())["options"]
    assert (options["start"], options["surrogates"], options["screen_p"]) == (1850, 5, 0.1)


def test_inspect_prints_and_writes_what_was_read(world, capsys):
    assert earthfit("paleo inspect proxies.csv --csv table.csv") == 0
    assert re.search(r"wide.*18, with 5,418 values.*1700 to 2000", capsys.readouterr().out, re.S)
    table = pd.read_csv("table.csv").pivot(index="year", columns="record", values="value")
    assert table.to_numpy() == pytest.approx(world.proxies.to_numpy())
    assert earthfit("paleo inspect proxies.csv --csv proxies.csv") == 2


YEARS = "year,a\n" + "".join(f"{year},{{{year - 1950}}}\n" for year in range(1950, 2001))


@pytest.mark.parametrize(
    ("files", "extra", "message"),
    [
        ({"index.csv": "year,a\n1990,1\n1991,3\n1992,2\n"}, "", "Too little overlap"),
        ({"index.csv": YEARS.format(*[1.5] * 51)}, "", r"constant \(1.5\) over 1950-2000"),
        ({"index.csv": YEARS.format(*range(51))}, "", "a straight line"),
        ({"proxies.csv": "year,a\n1000,1\n1500,3\n2000,2\n"}, "", "No usable record.*too coarse"),
        ({"proxies.csv": "year,a\n1000,1\n1001,3\n1002,2\n"}, "", "Too little overlap"),
        ({"bad.lpd": "PK\x03\x04 cut"}, "bad.lpd", "bad.lpd is damaged"),
        ({}, "nothing.csv", "nothing.csv does not exist"),
        ({}, "--surrogates -1", "--surrogates cannot be -1"),
        ({}, "--start soon", "soon"),
        ({}, "--colour red", "--colour"),
        ({}, "--config nothing.toml", "nothing.toml cannot be read"),
        ({"a.toml": "start = "}, "--config a.toml", "not valid TOML"),
        ({"a.toml": "surogates = 9"}, "--config a.toml", "Did you mean surrogates"),
    ],
)
def test_bad_input_gives_one_message_and_no_output(write, folder, capsys, files, extra, message):
    for name, content in files.items():
        write(name, content)
    before = set(folder.iterdir())
    assert earthfit(f"{JOB} {extra}") == 2
    printed = capsys.readouterr()
    assert re.fullmatch(f"earthfit: [^\n]*{message}[^\n]*\n", printed.err)
    assert not printed.out
    assert set(folder.iterdir()) == before


def test_names_stay_text_in_the_page_the_figures_and_the_tables(quick, world):
    names = ["<script>x</script>", "=1+1", r"$\bad$", "树轮"]
    result = quick(world.proxies.iloc[:, :4].set_axis(names, axis=1), world.target.rename("<b>"))
    out = result.save("out")
    page = (out / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<b>", page + result._repr_html_())
    labels = {node.text for node in ElementTree.parse(out / "figures/fragility.svg").iter()}
    assert set(names) <= labels
    assert "'=1+1" in pd.read_csv(out / "records.csv")["record"].tolist()


def test_long_steps_report_their_progress(quick, world):
    events = []
    with report_progress(lambda *event: events.append(event)):
        quick(world.proxies, world.target, surrogates=120)
    assert [done for label, done, _ in events if label == "Testing the skill"] == [0, 1, 2, 3, 4]
