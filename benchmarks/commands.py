"""Time every command and its function, on simulated input of the usual size and ten times that.

    python benchmarks/commands.py [WORKFLOW ...]

Each WORKFLOW_cases.py has `cases(folder, scale)`, which writes the inputs and yields each job's
name and arguments. A job's result lies in `folder`/JOB before the next case is asked for.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from importlib import import_module
from pathlib import Path

import tomli_w
from timing import EARTHFIT, measure

WORKFLOWS = ["paleo", "fog", "flux", "profiles", "wind"]
WHOLE = "The whole function"


def write_cases(workflow, folder, scale):
    """Write a config file for each case, and wait until it has been run."""
    for job, arguments in import_module(f"{workflow}_cases").cases(Path(folder), int(scale)):
        options = {name: _plain(value) for name, value in arguments.items()}
        Path(folder, f"{job}.toml").write_text(tomli_w.dumps(options))
        print(job, flush=True)
        input()


def _plain(value):
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def call_function(workflow, job, config, *cores):
    """Call a job once for each number of `cores`, and print the seconds of it and its steps."""
    from earthfit.parallel import report_progress

    function = getattr(import_module(f"earthfit.{workflow}"), job)
    arguments, seconds = tomllib.loads(Path(config).read_text()), []
    for jobs in map(int, cores):
        steps = Counter()

        def note(label, done, total, steps=steps):
            steps[label] += time.perf_counter() * ((done == total) - (done == 0))

        with report_progress(note):
            note(WHOLE, 0, 1)
            function(**arguments, jobs=jobs)
            note(WHOLE, 1, 1)
        seconds.append(steps)
    print(json.dumps(seconds))


def time_case(workflow, job, folder, scale):
    config, name = folder / f"{job}.toml", f"{workflow} {job}"
    command = [*EARTHFIT, workflow, job, "--config", config, "--out", folder / job]
    cache = {"NUMBA_CACHE_DIR": str(folder.parent / f"kernels-{job}")}

    def call(*cores, **environment):
        called = [sys.executable, __file__, "--call", workflow, job, config, *map(str, cores)]
        return json.loads(subprocess.check_output(called, env=os.environ | environment))

    if scale > 1:
        large = measure(f"{name}, {scale} times the size", command, **cache)
        return {"large": large, "large call": call(2, **cache)[0][WHOLE]}
    found = {
        "cold": measure(f"{name}, first run", command, **cache),
        "warm": measure(f"{name}, later runs", command, **cache),
    }
    first, one, two = call(2, 1, 2, NUMBA_CACHE_DIR=str(folder / f"no-kernels-{job}"))
    for step in two:
        if one.get(step, 0) > 0.3:
            gain = one[step] / two[step]
            print(f"    {step:<48}{one[step]:7.1f} s on one core, {gain:.2f}x on two")
    return found | {"cold call": first[WHOLE], "call": two[WHOLE], "one core": one[WHOLE]}


def time_workflow(workflow, root):
    rows = {}
    for scale in (1, 10):
        folder = root / str(scale)
        folder.mkdir()
        # Simulating in another process keeps this one, and so its children's peaks, small.
        command = [sys.executable, __file__, "--write", workflow, folder, str(scale)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as writer:
            for job in map(str.strip, writer.stdout):
                rows.setdefault(f"{workflow} {job}", {}).update(
                    time_case(workflow, job, folder, scale)
                )
                print(file=writer.stdin, flush=True)
        if writer.returncode:
            sys.exit(f"The inputs of {workflow} could not be written.")
    return rows


def main(workflows):
    rows = {}
    for workflow in workflows:
        with tempfile.TemporaryDirectory() as root:
            rows |= time_workflow(workflow, Path(root))
    print(
        "\n| Command | First | Later | MB | Large | MB | Growth "
        "| Function: first | Later | Large | Two cores |"
    )
    print("|---" * 11 + "|")
    for name, row in rows.items():
        cold, warm, large = row["cold"], row["warm"], row["large"]
        cores = row["one core"] / row["call"]
        print(
            f"| `{name}` | {cold.wall:.1f} | {warm.wall:.1f} | {warm.peak:.0f} | {large.wall:.1f} "
            f"| {large.peak:.0f} | {large.wall / warm.wall:.1f}x | {row['cold call']:.1f} "
            f"| {row['call']:.2f} | {row['large call']:.1f} | {cores:.1f}x |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workflows", nargs="*", default=WORKFLOWS)
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    parser.add_argument("--call", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.write:
        write_cases(*given.write)
    elif given.call:
        call_function(*given.call)
    else:
        main(given.workflows)
