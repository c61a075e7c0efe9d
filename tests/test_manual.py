"""The product as a newcomer meets it: the demo, its reports, and the examples in the docs."""

import getpass
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from earthfit.cli import app, run
from earthfit.cli.workflows import JOBS, WORKFLOWS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = [page for page in PAGES if page.stem.split("-")[0] in WORKFLOWS]
BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)

MEASURE = """<body><script>
const pages = %s, found = [];
for (const page of pages) for (const width of [380, 1200]) {
  const frame = Object.assign(document.createElement("iframe"), {src: page, width});
  frame.onload = () => {
    const root = frame.contentDocument.documentElement;
    const broken = [...frame.contentDocument.images].filter(image => !image.naturalWidth);
    found.push([page, root.scrollWidth - root.clientWidth, broken.length]);
    document.title = JSON.stringify(found);
  };
  document.body.append(frame);
}
</script>"""


@pytest.fixture(scope="module")
def clipped():
    return []


@pytest.fixture(scope="module")
def demo(tmp_path_factory, clipped):
    print_png = FigureCanvasAgg.print_png

    def print_and_measure(canvas, *arguments, **settings):
        print_png(canvas, *arguments, **settings)
        drawn, page = canvas.figure.get_tightbbox(), canvas.figure.bbox_inches.padded(0.02)
        if not (page.contains(*drawn.min) and page.contains(*drawn.max)):
            clipped.append([(a.get_title("left"), a.get_xlabel()) for a in canvas.figure.axes])

    folder = tmp_path_factory.mktemp("newcomer")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(FigureCanvasAgg, "print_png", print_and_measure)
        assert run(["demo"]) == 0
    assert [path.name for path in folder.iterdir()] == ["earthfit-demo"]
    return folder / "earthfit-demo"


def reports(demo):
    return re.findall(r'href="([^#"]+)"', (demo / "index.html").read_text("utf-8"))


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("earthfit ")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_index_links_every_jobs_report_and_each_stands_alone(demo):
    assert sorted(reports(demo)) == sorted(f"{job.replace(' ', '/')}/report.html" for job in JOBS)
    for report in (demo / link for link in reports(demo)):
        page = report.read_text("utf-8")
        assert page.count("<img") == len(list(report.parent.glob("figures/*.png"))) > 0
        assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_the_demos_reconstruction_finds_the_truth_and_the_planted_faults(demo):
    out = demo / "paleo" / "reconstruct"
    summary = json.loads((out / "summary.json").read_text())
    assert summary["skill"]["significant"] is True
    assert summary["records"]["dropped"] == {"duplicate": 1, "interpolated": 1}
    assert len(summary["nests"]) == 3
    series = pd.read_csv(out / "reconstruction.csv")
    assert series.columns[:4].tolist() == ["year", "value", "lower", "upper"]
    truth = pd.read_csv(demo / "paleo/inputs/simulated_truth.csv")["simulated_index"]
    assert series["value"].corr(truth) > 0.7
    assert len(list(out.glob("figures/*.png"))) == 7
    assert "simulated" in (demo / "index.html").read_text("utf-8")


def test_no_figure_clips_a_label(demo, clipped):
    assert clipped == []


@pytest.mark.skipif(not BROWSER, reason="neither chromium nor google-chrome is installed")
def test_reports_fit_a_narrow_and_a_wide_browser_and_show_their_figures(demo):
    pages = ["index.html", *reports(demo)]
    (demo / "frames.html").write_text(MEASURE % json.dumps(pages))
    flags = ["--headless", "--disable-background-networking", "--allow-file-access-from-files"]
    flags += ["--dump-dom", *["--no-sandbox"] * (getpass.getuser() == "root")]
    profile = f"--user-data-dir={demo.parent / 'browser'}"
    command = [BROWSER, *flags, profile, (demo / "frames.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    found = json.loads(re.search("<title>(.*)</title>", shown)[1])
    assert sorted(found) == sorted([[page, 0, 0] for page in pages] * 2)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda page: page.name)
def test_a_guides_examples_run_on_the_demos_files(demo, guide, monkeypatch):
    monkeypatch.chdir(demo / guide.stem.split("-")[0])
    blocks = re.findall(r"<!-- runs -->\s*```(\w+)\n(.*?)```", guide.read_text("utf-8"), re.DOTALL)
    assert {language for language, _ in blocks} == {"sh", "python"}
    names = {}
    for language, block in blocks:
        if language == "python":
            exec(block, names)
        else:
            assert {run(words) for words in commands(block)} == {0}


def test_every_command_in_the_docs_and_in_help_has_valid_flags():
    texts = [page.read_text("utf-8") for page in PAGES]
    blocks = [block for text in texts for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)]
    examples = [job.help.split("Example: ")[1].split("\n\n")[0] for job in JOBS.values()]
    for words in commands("\n".join([*blocks, *(" ".join(text.split()) for text in examples)])):
        _, bound, _ = app.parse_args(words, exit_on_error=False, print_error=False)
        assert bound.arguments or words == ["demo"], words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
