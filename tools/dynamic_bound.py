#!/usr/bin/env python3
"""A lower bound on the mean trip time on queues, whatever the routing, for a small TNTP network.

    dynamic_bound.py NET.tntp TRIPS.tntp --unit-s 36 --step-s 36 [--scale 0.4] [--duration-s 3600]

A linear program of flows over time, one commodity per destination, with trips leaving evenly. It
drops first-in-first-out and storage, lets traffic wait at any node, and rounds link times down to
whole steps, so it may not be attainable. Needs numpy and scipy.
"""

import argparse
import json

import numpy as np
import scipy.sparse
from check_flows import read_net, read_trips
from scipy.optimize import linprog
from scipy.sparse.csgraph import shortest_path


def bound(net, trips, unit_s, step_s, scale=1.0, duration_s=3600.0):
    (links, first_thru), trips = read_net(net), read_trips(trips)
    tail, head, steps = (
        links[:, 0].astype(int),
        links[:, 1].astype(int),
        np.floor(links[:, 4] * unit_s / step_s + 1e-9).astype(int),
    )
    nodes, departing = int(links[:, :2].max()) + 1, round(duration_s / step_s)
    horizon = departing * 3 // 2
    free = np.full((nodes, nodes), np.inf)
    np.minimum.at(free, (tail, head), steps + 1e-12)
    free, clock = shortest_path(free), np.arange(horizon)
    destinations = sorted({int(d) for to, _ in trips.values() for d in to})
    balance, capacity, costs = [], [], []

    def row(commodity, node, time):
        return (commodity * nodes + node) * horizon + time

    for commodity, goal in enumerate(destinations):
        moves = [
            (a, b, took, link)
            for link, (a, b, took) in enumerate(zip(tail, head, steps, strict=False))
            if b == goal or b >= first_thru
        ]
        for a, b, took, link in moves + [(node, node, 1, None) for node in range(1, nodes)]:
            if a == goal or np.isinf(free[b, goal]):
                continue
            columns, in_time = len(costs) * horizon + clock, clock + took < horizon
            balance.append((np.ones(horizon), row(commodity, a, clock), columns))
            if b != goal:
                balance.append(
                    (
                        -np.ones(in_time.sum()),
                        row(commodity, b, clock[in_time] + took),
                        columns[in_time],
                    )
                )
            if link is not None:
                capacity.append((np.ones(horizon), link * horizon + clock, columns))
            costs.append(
                np.where(in_time, took, took + free[b, goal])
            )  # what is left finishes at free flow

    supply = np.zeros(len(destinations) * nodes * horizon)
    for origin, (to, flow) in trips.items():
        for goal, amount in zip(to, flow, strict=False):
            supply[row(destinations.index(goal), origin, clock[:departing])] += (
                scale * amount / departing
            )

    def matrix(parts, rows):
        values, i, j = map(np.concatenate, zip(*parts, strict=False))
        return scipy.sparse.csr_matrix((values, (i, j)), shape=(rows, len(costs) * horizon))

    limits = np.repeat(links[:, 2] * step_s / 3600, horizon)
    solved = linprog(
        np.concatenate(costs),
        matrix(capacity, len(limits)),
        limits,
        matrix(balance, len(supply)),
        supply,
        method="highs-ds",
    )
    free_flow = sum(free[origin, to] @ flow for origin, (to, flow) in trips.items()) * scale
    return {
        "free_flow_seconds": free_flow / supply.sum() * step_s,
        "bound_seconds": solved.fun / supply.sum() * step_s,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("net")
    parser.add_argument("trips")
    parser.add_argument(
        "--unit-s", type=float, required=True, help="seconds in the network's unit of time"
    )
    parser.add_argument("--step-s", type=float, required=True)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--duration-s", type=float, default=3600.0)
    print(json.dumps(bound(**vars(parser.parse_args()))))
