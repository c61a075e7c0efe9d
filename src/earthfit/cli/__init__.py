"""The command line. Heavy libraries are imported inside commands, so that help is quick."""

import gc
import io
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from earthfit import __version__
from earthfit.cli import batch, demo, rerun
from earthfit.cli.console import complain
from earthfit.cli.workflows import WORKFLOWS
from earthfit.errors import InputError

app = App(
    name="earthfit",
    help="From a climate scientist's own files to a result they can defend.",
    help_epilogue="Start with: earthfit demo",
    help_format="plaintext",
    version=__version__,
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    result_action="return_value",
)
for workflow in WORKFLOWS.values():
    app.command(workflow.app())
app.command(demo.command, name="demo")
app.command(batch.command, name="batch")
app.command(rerun.command, name="run")


def run(arguments: Sequence[str]) -> int:
    """Carry out a command, and return its exit status."""
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        complain(str(error))
        return 2
    except MemoryError:
        complain("Out of memory. Give the job more, lower --jobs, or split the input.")
        return 1
    return 0


def main() -> NoReturn:
    """Run the command line."""
    # A scheduler's request to stop unwinds like Ctrl-C, so half-written output is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show every name.
    # Full collections walk the libraries' million objects, and would take a tenth of a short run.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
