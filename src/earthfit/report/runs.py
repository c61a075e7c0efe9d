"""`run.toml` and `--config`: a job's options, written down and read back."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from platform import python_version
from typing import Any, Self

import tomli_w

from earthfit import __version__
from earthfit.errors import InputError
from earthfit.io.files import InputFile, PathLike, find_files
from earthfit.io.inputs import Inputs
from earthfit.io.text import decode
from earthfit.language import Voice
from earthfit.options import Options

FORMAT_VERSION = 1

_LIBRARIES = (
    "numpy", "scipy", "pandas", "xarray", "scikit-learn", "numba", "lightgbm", "catboost",
    "xgboost", "xgboost-cpu",
)  # fmt: skip


@dataclass(frozen=True)
class Run:
    """Everything needed to repeat a job.

    Attributes
    ----------
    options
        Every option as resolved, and the inputs as absolute paths.
    checksums
        The SHA-256 of each input file, by path.
    in_memory
        The arguments that were Python objects, and so cannot be repeated from this record.
    """

    command: str
    options: dict[str, Any]
    checksums: dict[str, str]
    in_memory: list[str]

    @classmethod
    def record(
        cls,
        command: str,
        options: Options,
        inputs: Mapping[str, Inputs],
        objects: Iterable[str] = (),
    ) -> Self:
        """Describe a job. `objects` names its other arguments that were Python objects."""
        paths = {name: [_absolute(path) for path in given.paths] for name, given in inputs.items()}
        files = [file for given in inputs.values() for file in given.files]
        in_memory = [
            *(name for name, given in inputs.items() if given.frames or given.datasets),
            *objects,
        ]
        return cls(command, paths | options.model_dump(), _checksums(files), in_memory)

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_toml(path)
        stored = document.get("format_version")
        if isinstance(stored, int) and stored > FORMAT_VERSION:
            raise InputError(f"{path} was written by a later earthfit (format {stored}). Upgrade.")
        try:
            inputs = document.get("inputs", [])
            checksums = {_absolute(path.parent / file["path"]): file["sha256"] for file in inputs}
            options, in_memory = dict(document["options"]), list(document.get("in_memory", []))
            return cls(str(document["command"]), options, checksums, in_memory)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is not the run.toml of an earthfit job. For a file of options, use "
                "--config."
            ) from error

    @property
    def voice(self) -> Voice:
        return Voice(self.options.get("language", "en"), self.command.split()[0])

    def to_toml(self) -> str:
        versions = {"earthfit": __version__, "python": python_version()}
        versions |= {n: found.version for n in _LIBRARIES for found in distributions(name=n)}
        return tomli_w.dumps(
            {
                "format_version": FORMAT_VERSION,
                "command": self.command,
                "in_memory": self.in_memory,
                # TOML has no null. An option that is absent is unset.
                "options": {
                    name: value for name, value in self.options.items() if value is not None
                },
                "versions": versions,
                "inputs": [{"path": p, "sha256": digest} for p, digest in self.checksums.items()],
            }
        )

    def changed_inputs(self, patterns: Iterable[PathLike]) -> list[str]:
        """Return the files that were altered, added or removed since the run."""
        now = _checksums(find_files(patterns))
        return sorted(p for p in now | self.checksums if now.get(p) != self.checksums.get(p))


def read_config(path: Path) -> dict[str, Any]:
    """Return the options in a TOML file, whether at its top or, as in run.toml, under [options]."""
    document = read_toml(path)
    options = document.get("options")
    return option_keys(options if isinstance(options, dict) else document)


def option_keys(options: Mapping[str, Any]) -> dict[str, Any]:
    """Spell each key as Python does, though it was typed like a flag."""
    return {name.lower().replace("-", "_"): value for name, value in options.items()}


def read_toml(path: Path) -> dict[str, Any]:
    """Return the content of a TOML file."""
    try:
        return tomllib.loads(decode(InputFile(path).read(), str(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error


def _absolute(path: PathLike) -> str:
    return str(Path(path).expanduser().resolve())


def _checksums(files: Iterable[InputFile]) -> dict[str, str]:
    return {_absolute(file.path): file.checksum() for file in files}
