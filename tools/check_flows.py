#!/usr/bin/env python3
"""Judge link flows against a TNTP instance, sharing no code with the solver.

    check_flows.py NET TRIPS LINKS_CSV [--toll-factor X] [--distance-factor X]
                   [--demand-scale X] [--objective user|system]

LINKS_CSV has one row per link, in the network file's order, and a `flow` column.
Prints JSON: relative gap, Beckmann objective, total cost, worst node imbalance.
Needs numpy and scipy.
"""

import argparse
import csv
import json
import re
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra


def _split(path: Path) -> tuple[dict[str, str], str]:
    head, _, body = Path(path).read_text(errors="replace").partition("<END OF METADATA>")
    tags = {k: v.strip() for k, v in re.findall(r"<([^>]+)>([^\n]*)", head)}
    return tags, re.sub(r"~[^\n]*", "", body)


def read_net(path: Path) -> tuple[np.ndarray, int]:
    """Rows of tail, head, capacity, length, time, b, power, speed, toll; the first thru node."""
    tags, body = _split(path)
    rows = [line.replace(";", " ").split() for line in body.splitlines()]
    links = np.array([[float(x) for x in row[:9]] for row in rows if row])
    return links, int(tags.get("FIRST THRU NODE", "1"))


def read_trips(path: Path) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """Origin -> (destinations, trips), without intrazonal and empty cells."""
    trips = {}
    for block in _split(path)[1].split("Origin")[1:]:
        numbers = np.array(re.sub(r"[:;]", " ", block).split(), dtype=float)
        origin, to, flow = int(numbers[0]), numbers[1::2].astype(int), numbers[2::2]
        keep = (flow > 0) & (to != origin)
        if keep.any():
            trips[origin] = to[keep], flow[keep]
    return trips


def shortest_total(tail, head, cost, first_thru: int, trips) -> float:
    """Demand-weighted shortest path cost; zones below `first_thru` are never passed through."""
    n = int(max(tail.max(), head.max())) + 1
    source = np.where(tail < first_thru, tail + n, tail)
    order = np.lexsort((cost, head, source))
    s, h, c = source[order], head[order], cost[order]
    cheapest = np.r_[True, (s[1:] != s[:-1]) | (h[1:] != h[:-1])]
    graph = csr_matrix((c[cheapest] + 1e-300, (s[cheapest], h[cheapest])), shape=(2 * n, 2 * n))
    total = 0.0
    for origin, (to, flow) in trips.items():
        start = origin + n if origin < first_thru else origin
        total += float(dijkstra(graph, indices=start)[to] @ flow)
    return total


def judge(
    net, trips_path, flow, toll_factor=0.0, distance_factor=0.0, demand_scale=1.0, objective="user"
) -> dict:
    links, first_thru = read_net(net)
    trips = {o: (d, q * demand_scale) for o, (d, q) in read_trips(trips_path).items()}
    tail, head = links[:, 0].astype(int), links[:, 1].astype(int)
    capacity, length, free, b, power, _, toll = links[:, 2:9].T
    fixed = toll_factor * toll + distance_factor * length
    load = b * (np.maximum(flow, 0) / np.where(b == 0, 1, capacity)) ** power
    cost = free * (1 + load) + fixed
    choice = cost if objective == "user" else cost + free * load * power

    balance = np.zeros(int(max(tail.max(), head.max())) + 1)
    np.add.at(balance, tail, flow)
    np.add.at(balance, head, -flow)
    for origin, (to, q) in trips.items():
        balance[origin] -= q.sum()
        np.add.at(balance, to, q)

    return {
        "relative_gap": float(flow @ choice) / shortest_total(tail, head, choice, first_thru, trips)
        - 1,
        "beckmann_objective": float(flow @ (free * (1 + load / (power + 1)) + fixed)),
        "total_cost": float(flow @ cost),
        "worst_node_imbalance": float(np.abs(balance).max()),
        "least_flow": float(flow.min()),
    }


def read_flow_column(path: Path) -> np.ndarray:
    with open(path, newline="") as file:
        return np.array([float(row["flow"]) for row in csv.DictReader(file)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("net", "trips", "links_csv"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--toll-factor", type=float, default=0.0)
    parser.add_argument("--distance-factor", type=float, default=0.0)
    parser.add_argument("--demand-scale", type=float, default=1.0)
    parser.add_argument("--objective", choices=("user", "system"), default="user")
    a = parser.parse_args()
    flows = read_flow_column(a.links_csv)
    verdict = judge(
        a.net, a.trips, flows, a.toll_factor, a.distance_factor, a.demand_scale, a.objective
    )
    print(json.dumps(verdict, indent=2))
