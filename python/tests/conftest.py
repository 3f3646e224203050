"""The tests run the installed package from an empty folder, beside the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import wardrop


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scenarios():
    return wardrop.examples() / "scenarios"


@pytest.fixture
def command():
    """Runs the command that cargo built if WARDROP_BINARY names it, and else the package's own."""
    program = os.environ.get("WARDROP_BINARY", Path(sys.executable).with_name("wardrop"))
    return lambda *arguments: subprocess.run([program, *arguments], capture_output=True, text=True)


@pytest.fixture
def assert_written():
    """Checks that a folder holds exactly the figures of some results."""

    def check(results, folder):
        summary = json.loads(Path(folder, "summary.json").read_text())
        assert {**summary, "seconds": None} == {**results.summary, "seconds": None}
        written = {path.stem for path in Path(folder).glob("*.csv")}
        assert written - {"demand", "node_positions"} == {*results.tables}
        for name in results.tables:
            written = pd.read_csv(
                Path(folder, f"{name}.csv"), float_precision="round_trip", dtype={"links": str}
            )
            own = results[name].replace("", float("nan"))
            pd.testing.assert_frame_equal(own, written, check_exact=True, check_dtype=False)

    return check


@pytest.fixture
def links():
    """Braess's network."""
    return pd.DataFrame(
        {
            "from": ["home", "north", "home", "south", "north"],
            "to": ["north", "work", "south", "work", "south"],
            "delay": ["x", "1", "1", "x", "0"],
        }
    )


@pytest.fixture
def trips():
    return pd.DataFrame({"origin": ["home"], "destination": ["work"], "trips": [1.0]})
