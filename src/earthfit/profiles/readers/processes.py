"""Share long reading among processes.

Python parses the headers, and the HDF5 library has one lock, so threads would gain nothing.
"""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

from earthfit.parallel import Outcome, Task, usable_cores

_SECONDS_TO_JUDGE = 0.3
_SECONDS_TO_START = 1.0
"""A process must load the libraries, so it needs at least so much work to be worth starting."""


def in_order(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int | None
) -> Iterator[Outcome]:
    """Yield each task's outcome. They run here until it is plain that the rest would take long."""
    started = time.perf_counter()
    for done, task in enumerate(tasks):
        spent, left = time.perf_counter() - started, len(tasks) - done
        if done and spent > _SECONDS_TO_JUDGE:
            worthwhile = int(spent / done * left / _SECONDS_TO_START)
            if (workers := min(jobs or usable_cores(), left, worthwhile)) > 1:
                yield from _elsewhere(work, tasks[done:], workers)
                return
        yield work(task)


def _elsewhere(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], workers: int
) -> Iterator[Outcome]:
    from joblib import Parallel, delayed

    # Its processes are started afresh, never forked, and do not run the user's script again.
    pool = Parallel(workers, backend="loky", return_as="generator", max_nbytes=None)
    with _ignoring_interrupts():
        outcomes = pool(delayed(_in_folder)(Path.cwd(), work, task) for task in tasks)
    try:
        for outcome in outcomes:  # noqa: UP028
            yield outcome
    finally:
        # It warns of the tasks that are left when the caller stops early.
        with warnings.catch_warnings(action="ignore"):
            outcomes.close()


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Make the processes that start meanwhile leave Ctrl-C to this one, which then ends them.

    Each would print a traceback otherwise.
    """
    # No other thread may set a handler.
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _in_folder(folder: Path, work: Callable[[Task], Outcome], task: Task) -> Outcome:
    # A process may be left from an earlier call, and paths may be relative.
    with chdir(folder):
        return work(task)
