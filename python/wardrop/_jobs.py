"""The jobs. Each releases the GIL while it works, and stops on Ctrl-C."""

from __future__ import annotations

import pathlib
import tempfile
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, as_completed
from typing import Any, Literal

from . import _native
from ._inputs import Demand, Network, Path, Scenario, Table, given, plain
from ._results import Results
from ._rules import Rule, by_population


def equilibrium(
    network: Network | Mapping[str, Any],
    demand: Demand | Mapping[str, Any] | None = None,
    *,
    objective: Literal["user", "system"] = "user",
    model: Literal["static", "events"] = "static",
    gap: float | None = None,
    max_rounds: int | None = None,
    toll_factor: float | None = None,
    distance_factor: float | None = None,
    demand_scale: float | None = None,
    edits: Iterable[Mapping[str, Any]] = (),
    signals: Iterable[Mapping[str, Any]] = (),
    turn_penalties: Iterable[Mapping[str, Any]] = (),
    classes: Iterable[Mapping[str, Any]] = (),
    counts: Table | Mapping[str, Any] | None = None,
    skims: bool = False,
    select_links: Iterable[int | str] = (),
    turns: bool = False,
    vehicles: Mapping[str, Any] | None = None,
    incidents: Iterable[Mapping[str, Any]] = (),
    departure_choice: Mapping[str, Any] | None = None,
    start: Path | None = None,
    threads: int | None = None,
) -> Results:
    """Solve for the user equilibrium or the system optimum.

    For their other options, `network` and `demand` may be dicts with the keys of a scenario's
    `[network]` and `[demand]`. Each of `edits`, `signals`, `turn_penalties` and `classes` has the
    keys of `[[edit]]`, `[[signal]]`, `[[turn]]` and `[[class]]`. `counts`, `skims`, `select_links`
    and `turns` add the tables `validation`, `skims`, `select_link` and `turns`.

    `model="events"` drives every vehicle through the queues, and the default gap is then 0.01, not
    1e-10. `vehicles`, `departure_choice` and each of `incidents` have the keys of `[vehicles]`,
    `[departure_choice]` and `[[incident]]`.
    `start` is the `trips.csv` of an earlier result, whose routes the solver goes on from.
    """
    keys = {
        "network": network,
        "demand": demand,
        "edit": list(edits),
        "signal": list(signals),
        "turn": list(turn_penalties),
        "class": list(classes),
        "counts": counts,
        "vehicles": vehicles,
        "departure_choice": departure_choice,
        "incident": list(incidents),
        "output": {"skims": skims, "select_links": list(select_links), "turns": turns},
    }
    settings = {
        **_solving(model, gap, max_rounds),
        "network.toll_factor": toll_factor,
        "network.distance_factor": distance_factor,
        "demand.scale": demand_scale,
    }
    return Results(_native.equilibrium(given(keys, settings), objective, start, threads))


def _solving(model: str, gap: float | None, max_rounds: int | None) -> dict[str, Any]:
    usual_gap, usual_rounds = _native.DYNAMIC_TARGET if model == "events" else (None, None)
    return {
        "loading.model": model,
        "equilibrium.gap": usual_gap if gap is None else gap,
        "equilibrium.max_rounds": usual_rounds if max_rounds is None else max_rounds,
    }


def calibrate(
    network: Network | Mapping[str, Any],
    counts: Table | Mapping[str, Any],
    demand: Demand | Mapping[str, Any] | None = None,
    *,
    zones: Table | None = None,
    folds: int = 5,
    seed: int = 1,
    model: Literal["static", "events"] = "static",
    gap: float | None = None,
    edits: Iterable[Mapping[str, Any]] = (),
    signals: Iterable[Mapping[str, Any]] = (),
    turn_penalties: Iterable[Mapping[str, Any]] = (),
    vehicles: Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> Results:
    """Fit a trip table to counts, or with `model="events"` the profile of departures.

    The prior is `demand`, or a gravity model on `zones`, or else the network's own trips or ones
    made up from its map. `seed` deals the sites into `folds`. The fitted table is `results.demand`.
    """
    keys = {
        "seed": seed,
        "network": network,
        "demand": demand,
        "edit": list(edits),
        "signal": list(signals),
        "turn": list(turn_penalties),
        "counts": counts,
        "vehicles": vehicles,
    }
    inputs = given(keys, _solving(model, gap, None), zones, demand_name="prior.csv")
    return Results(_native.calibrate(inputs, folds, threads))


def compare(a: Results | Path, b: Results | Path, *, different_demands: bool = False) -> Results:
    """Compare a second result with a first. Each is a job's results, or the folder that has them.

    Their trips must be the same, unless `different_demands` allows otherwise.
    """
    with tempfile.TemporaryDirectory() as scratch:

        def folder(results: Results | Path, name: str) -> Path:
            if not isinstance(results, Results):
                return results
            results.save(pathlib.Path(scratch, name))
            return pathlib.Path(scratch, name)

        return Results(_native.compare(folder(a, "A"), folder(b, "B"), different_demands))


def run(
    scenario: Scenario,
    settings: Mapping[str, Any] | None = None,
    *,
    rule: Rule | Mapping[int, Rule] | None = None,
    threads: int | None = None,
) -> Results:
    """Let drivers learn, and route a share of them centrally.

    A scenario is the path of a TOML file, or a dict with its keys. `settings` override keys as
    `--set` does: `{"control.share": 0.2}`. A `rule(shares, losses, rate)` that returns new shares
    takes the place of the first population's, and a dict of them those of others.
    """
    return Results(_native.run(given(scenario, settings), by_population(rule), threads))


def sweep(
    scenario: Scenario,
    vary: Mapping[str, Iterable[Any]],
    executor: Executor | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    out: Path | None = None,
    threads: int | None = None,
) -> Results:
    """Run a scenario at every combination of some keys' values.

    With an executor, such as a Dask client's `get_executor()`, each run is one task that carries
    its own input files, and `threads` counts those of each task.

    The folder `out` gets each run as it finishes, and the results in the end. Calling again with
    the same folder does only the runs that are missing.
    """
    for key, values in vary.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise _native.Error(f"{key} needs a list of values, but has {values!r}")
    variations = [(key, plain(list(values))) for key, values in vary.items()]
    runs = _native.Sweep(given(scenario, settings), variations, out)
    return Results(runs.run(threads) if executor is None else _spread(runs, executor, threads))


def _spread(runs: _native.Sweep, executor: Executor, threads: int | None) -> _native.Results:
    began = time.perf_counter()
    finished, tasks = runs.tasks()
    reused = len(finished)
    futures = {executor.submit(_run_bundle, *task, threads): index for index, task in tasks}
    try:
        for future in as_completed(futures):
            finished[futures[future]] = future.result()
            runs.keep(future.result())
    finally:
        for future in futures:
            future.cancel()
    in_order = [finished[index] for index in sorted(finished)]
    return runs.gather(in_order, reused, time.perf_counter() - began)


def _run_bundle(bundle: str, files: list[bytes], threads: int | None) -> str:
    """The task of one run, which executors can pickle by its name."""
    return _native.run_bundle(bundle, files, threads)


def merge(*shards: Path) -> Results:
    """Put together the folders that `wardrop sweep --shard I/N` wrote."""
    return Results(_native.merge(shards))


def examples(folder: Path = "wardrop-examples") -> pathlib.Path:
    """Write the bundled `scenarios` and `networks` into a folder, and return its path."""
    _native.examples(folder)
    return pathlib.Path(folder)
