#!/usr/bin/env python3
"""Judges a dynamic equilibrium from a table of vehicles alone.

    check_dynamic_gap.py NET.tntp trips.csv --unit-s 60 [--bin-s 60] [--sample 3000]

trips.csv needs depart_s, arrive_s, links and entry_s (when each link was entered), and may have
controlled. The time of each turn, by minute of entry, is measured from the vehicles. The gap is the
sampled selfish vehicles' route time over the shortest time at their own departure, less 1. A turn
that nobody made in a minute takes as long as the link's quickest turn then, or its free time.
Shortest routes make no U-turns.
"""

import argparse
import csv
import heapq
import json
from collections import defaultdict

import numpy as np
from check_flows import read_net

START = END = -1


def read_vehicles(path):
    """Per vehicle: whether it is controlled, its links from 0, and its times along them."""
    with open(path, newline="") as file:
        return [
            (
                row.get("controlled", "").lower() in ("true", "1"),
                [int(link) - 1 for link in row["links"].split()],
                [
                    float(row["depart_s"]),
                    *map(float, row["entry_s"].split()),
                    float(row["arrive_s"] or "inf"),
                ],
            )
            for row in csv.DictReader(file)
        ]


class TurnTimes:
    """Seconds from entering a link to entering the next; (START, link) is the wait to start."""

    def __init__(self, vehicles, free, bin_s):
        self.bin_s, self.free, self.known = bin_s, free, {}
        self.bins = int(max(times[-1] for _, _, times in vehicles) / bin_s) + 3
        seen = defaultdict(list)
        for _, links, times in vehicles:
            for turn, entered, left in zip(
                zip([START, *links], [*links, END], strict=False), times, times[1:], strict=False
            ):
                seen[turn].append((entered, left - entered))
        self.measured, self.quickest = {}, defaultdict(lambda: np.full(self.bins, np.nan))
        for turn, rows in seen.items():
            entered, took = np.array(rows).T
            where = np.rint(entered / bin_s).astype(int)
            with np.errstate(invalid="ignore"):
                self.measured[turn] = np.bincount(where, took, self.bins) / np.bincount(
                    where, minlength=self.bins
                )
            if turn[0] != START:
                self.quickest[turn[0]] = np.fmin(self.quickest[turn[0]], self.measured[turn])

    def series(self, turn):
        if turn not in self.known:
            took = self.measured.get(turn, np.full(self.bins, np.nan))
            took = np.where(np.isnan(took), self.quickest[turn[0]], took)
            took = np.nan_to_num(took, nan=0 if turn[0] == START else self.free[turn[0]])
            clock = np.arange(self.bins) * self.bin_s
            self.known[turn] = (
                np.maximum.accumulate(clock + took) - clock
            ).tolist()  # nobody overtakes
        return self.known[turn]

    def after(self, turn, now):
        took, place = self.series(turn), min(now / self.bin_s, self.bins - 1.001)
        return now + took[int(place)] + (took[int(place) + 1] - took[int(place)]) * (place % 1)


def earliest_arrival(times, tails, heads, leaving, first_thru, origin, destination, depart):
    queue, done = [(times.after((START, link), depart), link) for link in leaving[origin]], set()
    heapq.heapify(queue)
    while True:
        now, link = heapq.heappop(queue)
        if link == END:
            return now
        if link not in done:
            done.add(link)
            head = heads[link]
            for onward in (
                [END] if head == destination else leaving[head] if head >= first_thru else []
            ):
                if onward == END or (onward not in done and heads[onward] != tails[link]):
                    heapq.heappush(queue, (times.after((link, onward), now), onward))


def judge(net, vehicles, unit_s, bin_s=60.0, sample=3000):
    links, first_thru = read_net(net)
    unfinished = sum(times[-1] == np.inf for _, _, times in vehicles)
    if unfinished:
        return {"vehicles": len(vehicles), "unfinished": unfinished, "relative_gap": float("inf")}
    tails, heads, leaving = (
        links[:, 0].astype(int).tolist(),
        links[:, 1].astype(int).tolist(),
        defaultdict(list),
    )
    for link, tail in enumerate(tails):
        leaving[tail].append(link)
    # Shifted departures can come before 0, where the bins begin.
    start = bin_s * min(0, min(times[0] for _, _, times in vehicles) // bin_s)
    if start < 0:
        vehicles = [(*first, [time - start for time in times]) for *first, times in vehicles]
    turn_times = TurnTimes(vehicles, links[:, 4] * unit_s, bin_s)
    selfish, paid, least = [vehicle for vehicle in vehicles if not vehicle[0]], 0.0, 0.0
    for index in np.random.default_rng(0).permutation(len(selfish))[:sample]:
        _, route, (depart, *_) = selfish[index]
        now = depart
        for turn in zip([START, *route], [*route, END], strict=False):
            now = turn_times.after(turn, now)
        best = earliest_arrival(
            turn_times, tails, heads, leaving, first_thru, tails[route[0]], heads[route[-1]], depart
        )
        paid, least = paid + now - depart, least + min(best, now) - depart
    return {
        "vehicles": len(vehicles),
        "unfinished": 0,
        "relative_gap": paid / least - 1 if selfish else None,
        "mean_trip_seconds": float(np.mean([times[-1] - times[0] for _, _, times in vehicles])),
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
    parser.add_argument("--bin-s", type=float, default=60)
    parser.add_argument("--sample", type=int, default=3000)
    args = parser.parse_args()
    print(
        json.dumps(judge(args.net, read_vehicles(args.trips), args.unit_s, args.bin_s, args.sample))
    )
