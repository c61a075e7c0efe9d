import errno
import subprocess
import sys
from pathlib import Path

import pytest

from earthfit import InputError
from earthfit.io.files import OUTPUT_MANIFEST, find_files
from earthfit.report.folder import write_folder

FIRST = {"a.csv": b"1", "figures/old.svg": b"1", "summary.json": b"1"}
SECOND = {"a.csv": b"2", "b.csv": b"2", "summary.json": b"2"}


def listing(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != OUTPUT_MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_new_result_replaces_the_old_and_spares_other_files(tmp_path):
    out = write_folder(tmp_path / "new" / "out", FIRST)
    (out / "figures" / "mine.pdf").write_bytes(b"mine")
    write_folder(out, SECOND)
    assert listing(out) == SECOND | {"figures/mine.pdf": b"mine"}


def test_a_file_that_is_not_ours_is_never_replaced(write, tmp_path):
    write("a.csv", "mine")
    with pytest.raises(InputError, match="earthfit did not write it"):
        write_folder(tmp_path, FIRST)
    assert listing(tmp_path) == {"a.csv": b"mine"}


def test_a_manifest_cannot_reach_outside_its_folder(write, tmp_path):
    precious = write("precious.txt", "mine")
    write(f"out/{OUTPUT_MANIFEST}", f"../precious.txt\n{precious}")
    write_folder(tmp_path / "out", FIRST)
    assert precious.read_text() == "mine"


def fail_once(monkeypatch, method, call, error):
    original, calls = getattr(Path, method), iter(range(99))

    def failing(*arguments):
        if next(calls) == call:
            raise error
        return original(*arguments)

    monkeypatch.setattr(Path, method, failing)


@pytest.mark.parametrize("call", range(8))
def test_an_interruption_at_any_move_leaves_the_earlier_result(tmp_path, monkeypatch, call):
    write_folder(tmp_path, FIRST)
    (tmp_path / "mine").mkdir()
    fail_once(monkeypatch, "rename", call, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path, SECOND)
    assert listing(tmp_path) == FIRST
    assert listing(write_folder(tmp_path, SECOND)) == SECOND


KILLED_AT_STEP = """
import itertools, os, sys
from earthfit.report.folder import write_folder
for step in itertools.count():
    folder = write_folder(f"{sys.argv[1]}/{step}/out", %r)
    if not os.fork():
        steps = itertools.count()
        sys.addaudithook(lambda *_: next(steps) == step and os._exit(9))
        write_folder(folder, %r)
        os._exit(0)
    if not os.wait()[1]:
        break
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can exchange two folders")
def test_a_kill_at_any_step_leaves_one_whole_result(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_AT_STEP % (FIRST, SECOND), tmp_path], check=True)
    results = [listing(out) for out in tmp_path.glob("*/out")]
    assert results.count(FIRST) + results.count(SECOND) == len(results)
    assert results.count(FIRST) > 5 < results.count(SECOND)


def test_a_full_disk_leaves_nothing(tmp_path, monkeypatch):
    fail_once(monkeypatch, "open", 2, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(InputError, match="No space left"):
        write_folder(tmp_path / "out", FIRST)
    assert list(tmp_path.iterdir()) == []


def test_results_are_not_picked_up_as_input(write, tmp_path):
    proxies = write("proxies.csv", "x")
    write_folder(tmp_path / "out", FIRST)
    assert [file.path for file in find_files([tmp_path])] == [proxies]
    with pytest.raises(InputError, match="only what earthfit wrote"):
        find_files([tmp_path / "out"])
