#!/usr/bin/env python3
"""Solves a TNTP network with elastic demand, sharing no code with wardrop.

    elastic_reference.py NET TRIPS FLOWS --elasticity E [--double LINK...] [--objective system]

Each pair makes its trips at its cost under the published FLOWS, and (cost / that)^-E times as many
at any other. `--double` doubles some links' capacities. Beckmann's potential less the trips' worth
is minimised over route flows, with routes added until none is cheaper. Every node may be passed.
Prints JSON. Needs numpy and scipy.
"""

import argparse
import json

import numpy as np
from check_flows import read_net, read_trips
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra


def shortest_routes(links, costs, pairs):
    """Each pair's least cost, and the links of its route."""
    tails, heads = links[:, 0].astype(int), links[:, 1].astype(int)
    position = {ends: link for link, ends in enumerate(zip(tails, heads, strict=True))}
    least, before = dijkstra(csr_matrix((costs, (tails, heads))), return_predecessors=True)
    routes = []
    for origin, node in pairs:
        route = []
        while node != origin:
            route.append(position[before[origin, node], node])
            node = before[origin, node]
        routes.append(tuple(route))
    return np.array([least[pair] for pair in pairs]), routes


def incidence(rows, width):
    columns = [column for row in rows for column in row]
    starts = np.cumsum([0, *map(len, rows)])
    return csr_matrix((np.ones(len(columns)), columns, starts), shape=(len(rows), width))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("net", "trips", "flows"):
        parser.add_argument(name)
    parser.add_argument("--elasticity", type=float, required=True)
    parser.add_argument("--double", type=int, nargs="*", default=[])
    parser.add_argument("--objective", choices=["user", "system"], default="user")
    args = parser.parse_args()
    links, table = read_net(args.net)[0], read_trips(args.trips)
    pairs = [(origin, int(to)) for origin, (ends, _) in table.items() for to in ends]
    usual = np.concatenate([trips for _, trips in table.values()])
    published = np.loadtxt(args.flows, skiprows=1)
    usual_costs, first_routes = shortest_routes(links, published[:, 3], pairs)
    capacity, free, factor, power = (links[:, column].copy() for column in (2, 4, 5, 6))
    capacity[np.array(args.double, int) - 1] *= 2
    # The optimum is the equilibrium of the marginal costs, which are BPR curves too.
    steepness = factor * (power + 1 if args.objective == "system" else 1)
    exponent = 1 - 1 / args.elasticity

    def prices(flows, steepness=steepness):
        return free * (1 + steepness * (flows / capacity) ** power)

    def worth(trips):
        return usual_costs @ (usual * ((trips / usual) ** exponent - 1) / exponent)

    known = dict(zip(enumerate(first_routes), usual, strict=True))
    while True:
        on_links = incidence([route for _, route in known], len(links))
        on_pairs = incidence([[pair] for pair, _ in known], len(pairs))

        def objective(amounts, on_links=on_links, on_pairs=on_pairs):
            flows, trips = amounts @ on_links, np.maximum(amounts @ on_pairs, 1e-3)
            willing = usual_costs * (trips / usual) ** (exponent - 1)
            potential = flows @ prices(flows, steepness / (power + 1))
            return potential - worth(trips), on_links @ prices(flows) - on_pairs @ willing

        start, options = list(known.values()), {"ftol": 1e-15, "gtol": 1e-7, "maxiter": 5000}
        bounds = [(0, None)] * len(start)
        amounts = minimize(objective, start, jac=True, bounds=bounds, options=options).x
        known, flows = dict(zip(known, amounts, strict=True)), amounts @ on_links
        cheapest = enumerate(shortest_routes(links, prices(flows), pairs)[1])
        new = [route for route in cheapest if route not in known]
        if not new:
            break
        known |= dict.fromkeys(new, 0.0)
    saved = published[:, 2] @ published[:, 3] - flows @ prices(flows, factor)
    print(json.dumps({"flows": flows.tolist(), "welfare_gain": saved + worth(amounts @ on_pairs)}))


if __name__ == "__main__":
    main()
