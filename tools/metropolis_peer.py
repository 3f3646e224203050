#!/usr/bin/env python3
"""Times METROPOLIS2 on a TNTP network with queues and spillback, and judges its dynamic gap.

    metropolis_peer.py METROPOLIS_CLI NET.tntp TRIPS.tntp --unit-s 60 --unit-m 1609.344 --scale 0.5
                       [--iterations 10] [--smoothing 0] [--departure-choice]

Trips leave evenly over an hour, costs are times alone, and links hold what wardrop's do. Smoothing
0 is successive averages. With --departure-choice, that hour is when trips wish to arrive. Prints
JSON. Needs numpy, scipy and polars.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from check_dynamic_gap import judge
from check_flows import read_net, read_trips

SINK = 1_000_000  # added to a zone's id where links end there, so that no route passes through it


def write_network(folder, links, first_thru, unit_s, unit_m):
    tail, head, capacity = links[:, 0].astype(int), links[:, 1].astype(int), links[:, 2]
    free, length = np.maximum(links[:, 4] * unit_s, 0.1), np.maximum(links[:, 3] * unit_m, 10.0)
    lanes = np.maximum(
        np.maximum(1, capacity / 1800), 1.01 * capacity / 3600 * (free + length / 5) * 7.5 / length
    )
    pl.DataFrame(
        {
            "edge_id": range(len(links)),
            "source": tail,
            "target": np.where(head < first_thru, head + SINK, head),
            "speed": length / free,
            "length": length,
            "lanes": lanes,
            "bottleneck_flow": capacity / 3600,
            "overtaking": True,
        }
    ).write_parquet(folder / "edges.parquet")
    pl.DataFrame({"vehicle_id": [0], "headway": [7.5], "pce": [1.0]}).write_parquet(
        folder / "vehicle_types.parquet"
    )


def write_agents(folder, trips, first_thru, scale, departure_choice):
    origin, destination, flow = map(
        np.concatenate,
        zip(*((np.full(len(to), o), to, q) for o, (to, q) in trips.items()), strict=False),
    )
    counts, random = (
        np.diff(np.floor(np.r_[0, np.cumsum(scale * flow)] + 0.5)).astype(int),
        np.random.default_rng(1),
    )
    pair = np.repeat(np.arange(len(flow)), counts)
    ids, goal = np.arange(len(pair)), destination[pair]
    when = (
        (ids - np.repeat(np.cumsum(counts) - counts, counts) + random.random(len(flow))[pair])
        / counts[pair]
        * 3600
    )
    choice = {"dt_choice.type": "Constant", "dt_choice.departure_time": when}
    trip = {
        "trip_id": ids,
        "class.type": "Road",
        "class.origin": origin[pair],
        "class.destination": np.where(goal < first_thru, goal + SINK, goal),
        "class.vehicle": np.zeros(len(ids), int),
    }
    if departure_choice:
        choice = {
            "dt_choice.type": "Continuous",
            "dt_choice.model.type": "Logit",
            "dt_choice.model.u": random.random(len(ids)),
            "dt_choice.model.mu": 1.0,
        }
        trip |= {
            "schedule_utility.type": "Linear",
            "schedule_utility.tstar": 5400 + when,
            "schedule_utility.beta": 5 / 3600,
            "schedule_utility.gamma": 20 / 3600,
        }
    keys = {"agent_id": ids, "alt_id": ids}
    pl.DataFrame({"agent_id": ids}).write_parquet(folder / "agents.parquet")
    pl.DataFrame(keys | {"alpha": 10 / 3600} | choice).write_parquet(
        folder / "alternatives.parquet"
    )
    pl.DataFrame(keys | trip).write_parquet(folder / "trips.parquet")


def read_vehicles(out):
    routes = pl.read_parquet(out / "route_results.parquet").with_columns(
        pl.col("edge_id").cast(pl.Int64)
    )
    routes = routes.group_by("agent_id", maintain_order=True).agg("edge_id", "entry_time")
    trips = pl.read_parquet(out / "trip_results.parquet").select(
        "agent_id", "departure_time", "arrival_time"
    )
    return [
        (False, links, [depart, *entries, arrive])
        for _, links, entries, depart, arrive in routes.join(trips, on="agent_id").iter_rows()
    ]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("binary", "net", "trips"):
        parser.add_argument(name)
    for name, default in (
        ("unit-s", 60.0),
        ("unit-m", 1000.0),
        ("scale", 1.0),
        ("iterations", 10),
        ("smoothing", 0.0),
    ):
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--departure-choice", action="store_true")
    args = parser.parse_args()
    links, first_thru = read_net(args.net)

    with tempfile.TemporaryDirectory() as folder:
        folder = Path(folder)
        write_network(folder, links, first_thru, args.unit_s, args.unit_m)
        write_agents(folder, read_trips(args.trips), first_thru, args.scale, args.departure_choice)
        (folder / "parameters.json").write_text(
            json.dumps(
                {
                    "input_files": {
                        name: f"{name}.parquet"
                        for name in ("agents", "alternatives", "trips", "edges", "vehicle_types")
                    },
                    "output_directory": "out",
                    "period": [0, 14400],
                    "max_iterations": args.iterations,
                    "random_seed": 1,
                    "nb_threads": 2,
                    "road_network": {
                        "recording_interval": 300,
                        "spillback": True,
                        "backward_wave_speed": 5,
                        "max_pending_duration": 30,
                    },
                    "learning_model": {"type": "Exponential", "value": args.smoothing}
                    if args.smoothing
                    else {"type": "Linear"},
                }
            )
        )
        began = time.perf_counter()
        subprocess.run(
            [Path(args.binary).resolve(), "parameters.json"],
            cwd=folder,
            check=True,
            capture_output=True,
        )
        seconds, memory = (
            time.perf_counter() - began,
            resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024,
        )
        print(
            json.dumps(
                {"seconds": seconds, "megabytes": memory}
                | judge(args.net, read_vehicles(folder / "out"), args.unit_s)
            )
        )


if __name__ == "__main__":
    main()
