"""Python's objects as the plain values and files that the engine reads."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _native

if TYPE_CHECKING:
    import pandas as pd


class Graph(Protocol):
    """A NetworkX or OSMnx graph."""

    def is_directed(self) -> bool: ...


Path: TypeAlias = str | os.PathLike[str]
Scenario: TypeAlias = Path | Mapping[str, Any]
Network: TypeAlias = "Path | pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame] | Graph"
Demand: TypeAlias = "Path | pd.DataFrame"
Table: TypeAlias = "Path | pd.DataFrame"


def plain(value: Any) -> Any:
    """The value in built-in types. A key whose value is None is left out."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return value


def given(
    scenario: Scenario,
    settings: Mapping[str, Any] | None = None,
    zones: Table | None = None,
    demand_name: str = "demand.csv",
) -> _native.Given:
    """A scenario for the engine, with any frames and graphs in it turned into files."""
    if isinstance(scenario, str | os.PathLike):
        return _native.Given(scenario, list(plain(settings or {}).items()), [])
    if not isinstance(scenario, Mapping):
        raise TypeError(f"a scenario is a path or a dict, not a {type(scenario).__name__}")
    keys = dict(scenario)
    files: list[tuple[str, str, str]] = []

    def as_path(value: Any, key: str, name: str, write: Callable[[Any], str]) -> Path | None:
        if isinstance(value, str | os.PathLike | None):
            return value
        files.append((key, name, write(value)))
        return None

    inputs = [("network", "network.json", _graph), ("demand", demand_name, _trips)]
    if keys.get("counts") is not None:
        inputs.append(("counts", "counts.csv", _rows))
    for key, name, write in inputs:
        section = keys.get(key)
        section = dict(section) if isinstance(section, Mapping) else {"path": section}
        keys[key] = {**section, "path": as_path(section.get("path"), f"{key}.path", name, write)}
    if isinstance(keys.get("class"), list | tuple):
        keys["class"] = classes = [dict(own) for own in keys["class"]]
        for at, own in enumerate(classes):
            name = f"class_{at + 1}.csv"
            own["demand"] = as_path(own.get("demand"), f"class.{at}.demand", name, _trips)
    zones_path = as_path(zones, "zones", "zones.csv", _rows)
    return _native.Given(plain(keys), list(plain(settings or {}).items()), files, zones_path)


def _graph(network: Any) -> str:
    """Node-link JSON."""
    import pandas as pd

    links: Iterable[Mapping[Any, Any]]
    nodes: Iterable[Mapping[Any, Any]]
    if hasattr(network, "is_directed"):
        directed, crs = network.is_directed(), network.graph.get("crs")
        nodes = [{**data, "id": str(node)} for node, data in network.nodes(data=True)]
        links = [_edge(u, v, data) for u, v, data in network.edges(data=True)]
    else:
        frames = network if isinstance(network, tuple) else (network, pd.DataFrame())
        if len(frames) != 2 or not all(isinstance(frame, pd.DataFrame) for frame in frames):
            raise TypeError(
                "a network is a path, a graph, a data frame of links, or the frames (links, nodes),"
                f" not a {type(network).__name__}"
            )
        directed, crs = True, getattr(frames[0], "crs", None)
        links, nodes = (_with_named_index(frame).to_dict("records") for frame in frames)

    def cell(value: Any) -> Any:
        value = [point[:2] for point in value.coords] if hasattr(value, "coords") else plain(value)
        if isinstance(value, list):
            return [cell(part) for part in value]
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        return None if value is pd.NA else value

    def rows(entries: Iterable[Mapping[Any, Any]]) -> list[dict[str, Any]]:
        return [{str(key): cell(value) for key, value in entry.items()} for entry in entries]

    document = {
        "directed": directed,
        "graph": {"crs": crs},
        "nodes": rows(nodes),
        "links": rows(links),
    }
    return json.dumps(document, default=str)


def _edge(u: Any, v: Any, data: Mapping[Any, Any]) -> dict[Any, Any]:
    """An undirected graph from OSMnx notes in `from` and `to` which way each edge ran."""
    ran = (data.get("from"), data.get("to"))
    if ran not in [(u, v), (v, u)]:
        return {**data, "from": str(u), "to": str(v)}
    one_way = {"directed": True} if data.get("oneway") is True else {}
    return {**data, "from": str(ran[0]), "to": str(ran[1]), **one_way}


def _with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(names) if names else frame


def _rows(table: Any) -> str:
    """CSV, with a line for each row."""
    import pandas as pd

    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"a table is a path or a data frame, not a {type(table).__name__}")
    return _with_named_index(table).to_csv(index=False, na_rep="NaN")


def _trips(demand: Any) -> str:
    """CSV, with a row per pair, or square if the rows and the columns name the same zones."""
    import pandas as pd

    if not isinstance(demand, pd.DataFrame):
        raise TypeError(f"demand is a path or a data frame, not a {type(demand).__name__}")
    is_square = not set(map(str, demand.columns)).isdisjoint(map(str, demand.index))
    if is_square:
        return demand.to_csv(index_label="", na_rep="NaN")
    return _rows(demand)
