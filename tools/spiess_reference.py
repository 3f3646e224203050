#!/usr/bin/env python3
"""The textbook baseline for fitting a trip table to counts: Spiess's gradient method (1990).

Prints the fit of the prior and of the adjusted table, on the counts that were used and, by
cross-validation, on counts that were not. Equilibria come from `wardrop equilibrium`.

    spiess_reference.py WARDROP GMNS_FOLDER COUNTS.csv [--folds 5] [--seed 0] [--steps 20]
"""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def fit(flow, count):
    """Percent root mean square error, and the share of counts with GEH below 5."""
    geh = np.sqrt(2 * (flow - count) ** 2 / (flow + count))
    return {
        "rmse_percent": round(100 * np.sqrt(np.mean((flow - count) ** 2)) / count.mean(), 1),
        "geh_below_5": round(float(np.mean(geh < 5)), 3),
    }


def crossing_shares(binary, network, pairs, trips, links):
    """Per counted link and pair, the part of the pair's trips that crosses it at equilibrium."""
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder) / "demand.csv", Path(folder) / "out"
        table.write_text(
            "origin,destination,trips\n"
            + "".join(f"{o},{d},{q:.9f}\n" for (o, d), q in zip(pairs, trips, strict=False))
        )
        subprocess.run(
            [
                binary,
                "equilibrium",
                network,
                "--demand",
                table,
                "--out",
                out,
                "--quiet",
                "--no-report",
            ],
            check=True,
        )
        routes = rows(out / "routes.csv")
    column, row = {p: i for i, p in enumerate(pairs)}, {link: i for i, link in enumerate(links)}
    cells = [
        (float(r["flow"]), row[link], column[r["origin"], r["destination"]])
        for r in routes
        for link in r["links"].split()
        if link in row
    ]
    flow, i, j = map(np.array, zip(*cells, strict=False))
    return scipy.sparse.csr_matrix(
        (flow / np.maximum(trips[j], 1e-12), (i, j)), shape=(len(links), len(pairs))
    )


def adjust(assign, prior, count, used, steps):
    """Returns the adjusted trips, and their flows on every counted link."""
    trips = prior.copy()
    for _ in range(steps):
        shares = assign(trips)[used]
        error = shares @ trips - count[used]
        gradient = shares.T @ error
        change = -shares @ (trips * gradient)
        step = min(-(change @ error) / (change @ change), 0.99 / max(gradient.max(), 1e-12))
        trips *= 1 - step * gradient
    return trips, assign(trips) @ trips


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("binary", "network", "counts"):
        parser.add_argument(name)
    for name, default in (("folds", 5), ("seed", 0), ("steps", 20)):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()

    demand, counts = rows(Path(args.network) / "demand.csv"), rows(args.counts)
    pairs, prior = (
        [(r["o_zone_id"], r["d_zone_id"]) for r in demand],
        np.array([float(r["volume"]) for r in demand]),
    )
    links, count = [r["link_id"] for r in counts], np.array([float(r["count"]) for r in counts])

    def assign(trips):
        return crossing_shares(args.binary, args.network, pairs, trips, links)

    trips, flow = adjust(assign, prior, count, np.ones(len(count), bool), args.steps)
    fold, unseen = (
        np.random.default_rng(args.seed).permutation(len(count)) % args.folds,
        np.zeros(len(count)),
    )
    for k in range(args.folds):
        unseen[fold == k] = adjust(assign, prior, count, fold != k, args.steps)[1][fold == k]
    print(
        json.dumps(
            {
                "prior": fit(assign(prior) @ prior, count),
                "fitted": fit(flow, count),
                "held_out": fit(unseen, count),
                "trips_moved_percent": round(100 * np.abs(trips - prior).sum() / prior.sum(), 1),
            }
        )
    )


if __name__ == "__main__":
    main()
