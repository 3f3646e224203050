"""What a job found."""

from __future__ import annotations

import html
import json
import warnings
from typing import TYPE_CHECKING, Any

from . import _native
from ._inputs import Path

if TYPE_CHECKING:
    import pandas as pd


class ResultWarning(UserWarning):
    """What the command would print as a warning, such as a gap that was not reached."""


def frame(columns: dict[str, Any]) -> pd.DataFrame:
    # Importing pandas takes longer than many jobs, so it waits until a table is wanted.
    import pandas as pd

    return pd.DataFrame(columns)


class Results:
    """The figures, tables and report of a job.

    Each table is an attribute and an item named after its file: `results.links` and
    `results["links"]` hold what `links.csv` does.
    """

    summary: dict[str, Any]
    """What `summary.json` holds."""
    tables: list[str]
    """The names of the tables."""

    def __init__(self, native: _native.Results) -> None:
        self._native = native
        self._frames: dict[str, pd.DataFrame] = {}
        self.summary = json.loads(native.summary())
        self.tables = native.names()
        for warning in self.summary.get("warnings", []):
            warnings.warn(warning, ResultWarning, stacklevel=3)

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._frames:
            self._frames[name] = frame(self._native.table(name))
        return self._frames[name]

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", [])
        if name not in tables:
            raise AttributeError(f"there is no table `{name}`; there are: {', '.join(tables)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def save(self, folder: Path) -> None:
        """Write the files that the command would. No file that wardrop did not write is touched."""
        self._native.save(folder)

    def report(self) -> str:
        """The text of `report.html`."""
        return self._native.report()

    def __repr__(self) -> str:
        return self._native.overview()

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and scripts apart from the notebook's.
        return (
            '<iframe title="wardrop report" sandbox="allow-scripts allow-downloads"'
            ' style="width: 100%; height: 48rem; border: 0"'
            f' srcdoc="{html.escape(self.report())}"></iframe>'
        )
