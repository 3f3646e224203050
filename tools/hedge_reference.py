#!/usr/bin/env python3
"""Replay noise-free Hedge on fixed routes with sparse matrices: a check and a speed baseline.

    hedge_reference.py NET ROUTES_CSV [--days N] [--toll-factor X] [--distance-factor X]

ROUTES_CSV is a run's routes.csv. The replay starts from the uniform split and uses the default
rule: rate 2 / sqrt(day), losses divided by their pair's mean. Prints JSON: the last day's total
cost and the days simulated per second. Needs numpy and scipy.
"""

import argparse
import csv
import json
import time
from pathlib import Path

import numpy as np
from check_flows import read_net
from scipy.sparse import csr_matrix


def replay(net: Path, routes_csv: Path, days: int, toll_factor=0.0, distance_factor=0.0) -> dict:
    capacity, length, free, b, power, _, toll = read_net(net)[0][:, 2:9].T
    fixed = toll_factor * toll + distance_factor * length
    with open(routes_csv, newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (row["origin"], row["destination"]))
    pairs = [(row["origin"], row["destination"]) for row in rows]
    first = np.array([i for i, pair in enumerate(pairs) if i == 0 or pair != pairs[i - 1]])
    sizes = np.diff(np.r_[first, len(rows)])
    routes = [np.array(row["links"].split(), dtype=int) - 1 for row in rows]
    starts = np.r_[0, np.cumsum([len(route) for route in routes])]
    uses = csr_matrix(
        (np.ones(starts[-1]), np.concatenate(routes), starts), shape=(len(rows), len(free))
    )
    carries = uses.T.tocsr()

    def per_pair(reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.repeat(reduce.reduceat(values, first), sizes)

    demand = per_pair(np.add, np.array([float(row["flow"]) for row in rows]))
    log_weight = np.zeros(len(rows))
    began = time.perf_counter()
    for day in range(1, days + 1):
        weight = np.exp(log_weight - per_pair(np.maximum, log_weight))
        share = weight / per_pair(np.add, weight)
        flow = carries @ (demand * share)
        cost = free * (1 + b * (flow / capacity) ** power) + fixed
        loss = uses @ cost
        log_weight -= 2 / np.sqrt(day) * loss / np.maximum(per_pair(np.add, share * loss), 1e-300)
    return {
        "total_cost": float(flow @ cost),
        "days_per_second": days / (time.perf_counter() - began),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("net", type=Path)
    parser.add_argument("routes_csv", type=Path)
    parser.add_argument("--days", type=int, default=1000)
    parser.add_argument("--toll-factor", type=float, default=0.0)
    parser.add_argument("--distance-factor", type=float, default=0.0)
    a = parser.parse_args()
    print(
        json.dumps(replay(a.net, a.routes_csv, a.days, a.toll_factor, a.distance_factor), indent=2)
    )
