"""What every job's result can do: summarise itself, show itself and save itself."""

import html
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from earthfit.io.files import PathLike
from earthfit.language import speaking
from earthfit.report.folder import Content, write_folder
from earthfit.report.formats import csv_blocks, json_bytes
from earthfit.report.page import Picture, Section, render_page
from earthfit.report.runs import Run


@dataclass(frozen=True, repr=False)
class Result(ABC):
    """The outcome of a job.

    Attributes
    ----------
    run
        The options and inputs, as `run.toml` records them.
    assumptions
        What was taken for granted, in words.
    """

    run: Run
    assumptions: list[str]

    @property
    def title(self) -> str:
        """What was done, in the job's language."""
        with speaking(self.run.voice):
            return self._title()

    @property
    def finding(self) -> str:
        """The outcome in two or three plain sentences, in the job's language."""
        with speaking(self.run.voice):
            return self._finding()

    @property
    def summary(self) -> dict[str, Any]:
        """The finding, the headline numbers and the assumptions, as `summary.json` holds them."""
        return {"finding": self.finding, **self._numbers(), "assumptions": self.assumptions}

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _finding(self) -> str: ...

    @abstractmethod
    def _numbers(self) -> dict[str, Any]: ...

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables to save, by file name without .csv."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """Draw the figures, and return the body of the report. Empty sections are left out."""

    def files(self) -> dict[str, bytes]:
        """Return what is saved beside the tables, such as grids and a model, by path."""
        return {}

    def save(self, folder: PathLike, *, report: bool = True) -> Path:
        """Write the tables, summary.json, run.toml and, if `report`, report.html and figures/."""
        tables = {f"{name}.csv": csv_blocks(table) for name, table in self.tables().items()}
        contents: dict[str, Content] = {**tables, **self.files()}
        if report:
            sections, page = self._report()
            for part in (part for section in sections for part in section.parts):
                if isinstance(part, Picture):
                    contents[f"figures/{part.name}.svg"] = part.svg
                    contents[f"figures/{part.name}.png"] = part.png
            contents["report.html"] = page.encode()
        contents["run.toml"] = self.run.to_toml().encode()
        contents["summary.json"] = json_bytes(self.summary)
        return write_folder(folder, contents)

    def _report(self) -> tuple[list[Section], str]:
        with speaking(self.run.voice):
            sections = [section for section in self.sections() if section.parts]
            return sections, render_page(self.title, self.finding, sections)

    def __repr__(self) -> str:
        return f"{self.title}\n{self.finding}"

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles out of the notebook's.
        page = html.escape(self._report()[1])
        return f'<iframe srcdoc="{page}" style="width:100%;height:40rem;border:0"></iframe>'
