"""Run independent tasks in threads or on a cluster, and tell a listener how far they have come."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from threadpoolctl import threadpool_limits

from earthfit import cluster
from earthfit.language import Voice, current_voice, speaking

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

ProgressListener = Callable[[str, int, int], None]
"""Called with a step's label, the number of its tasks that are done, and their total."""

_listener: ContextVar[ProgressListener] = ContextVar("listener", default=lambda *_: None)


@contextmanager
def report_progress(listener: ProgressListener) -> Iterator[None]:
    """Send the progress of all work inside the ``with`` block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(tasks: Iterable[Task], label: str, total: int) -> Iterator[Task]:
    """Yield `tasks`, counting each as done when the next is asked for."""
    listener = _listener.get()
    listener(label, 0, total)
    for done, task in enumerate(tasks, start=1):
        yield task
        listener(label, done, total)


def run_tasks(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    *,
    jobs: int | None,
    label: str,
    portable: bool = False,
    if_lost: Callable[[Task], Outcome] | None = None,
) -> list[Outcome]:
    """Apply `work` to each task on `jobs` threads (None: all cores), keeping their order.

    Parameters
    ----------
    portable
        `work` can be pickled, changes nothing outside itself and may run twice. It then runs on
        the cluster, if the job has one.
    if_lost
        Gives the outcome of a task on which the cluster's workers keep dying.
    """
    spoken = partial(_in_voice, current_voice(), work)
    if portable and cluster.is_connected():
        finished = cluster.outcomes(partial(_on_worker, spoken), tasks, if_lost)
        return list(track(finished, label, len(tasks)))
    # BLAS threads only spin on matrices this small, and their number would change rounding.
    with threadpool_limits(1, user_api="blas"):
        if jobs == 1:
            return list(track(map(work, tasks), label, len(tasks)))
        pool = ThreadPoolExecutor(jobs or usable_cores())
        try:
            return list(track(pool.map(spoken, tasks), label, len(tasks)))
        finally:
            pool.shutdown(cancel_futures=True)


def _in_voice(voice: Voice, work: Callable[[Task], Outcome], task: Task) -> Outcome:
    with speaking(voice):
        return work(task)


def _on_worker(work: Callable[[Task], Outcome], task: Task) -> Outcome:
    # The limit is not lifted afterwards, since the worker's other threads are in mid-task.
    threadpool_limits(1, user_api="blas")
    return work(task)


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    # A batch scheduler or a container may grant fewer cores than the machine has.
    from joblib import cpu_count

    return cpu_count()
