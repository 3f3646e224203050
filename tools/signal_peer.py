#!/usr/bin/env python3
"""Mean trips of SUMO's microscopic model on a signalised grid, and the same case for wardrop.

Network  What `netgenerate` makes of N x N junctions, with a road out from each one on the edge:
         50 km/h, no U-turns, and SUMO's own fixed-time plan at every junction.
Demand   For an hour, each road into the grid gets a Poisson stream. A car goes straight on at
         each junction with probability 0.7, and otherwise left or right, until it leaves the grid
         or would cross its own way. Both models drive exactly these routes.
SUMO     Its default car and step. A trip is the time from the wished departure to the arrival.

Usage    signal_peer.py --out DIR [--flow 400] [--lanes 1] [--block 250] [--cycle 60]
         Needs the eclipse-sumo package. Writes grid.net.xml and trips.csv, which are for
         `wardrop simulate DIR/grid.net.xml --trips DIR/trips.csv`, and prints one line of JSON.
"""

import argparse
import json
import random
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import sumo

WEIGHTS = {"s": 0.7, "l": 0.15, "r": 0.15}


def run(program, **options):
    words = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    subprocess.run([f"{sumo.SUMO_HOME}/bin/{program}", *words], check=True, capture_output=True)


def make_network(a, path):
    plain = a.out / "plain.net.xml"
    sizes = {"grid.number": a.n, "grid.length": a.block, "grid.attach_length": a.block}
    roads = {"default.lanenumber": a.lanes, "default.speed": 13.89}
    run("netgenerate", grid=True, no_turnarounds=True, output_file=plain, **sizes, **roads)
    nodes = ElementTree.parse(plain).findall("junction")
    inner = [node.get("id") for node in nodes if len(node.get("incLanes").split()) > a.lanes]
    lights = {"tls.set": ",".join(id for id in inner if id[0] != ":"), "tls.cycle.time": a.cycle}
    run("netconvert", sumo_net_file=plain, no_turnarounds=True, output_file=path, **lights)


def make_trips(a, path):
    """Each car's departure, its ends and its edges, in order of departure."""
    net, draws = ElementTree.parse(path), random.Random(a.seed)
    edges = [edge for edge in net.findall("edge") if edge.get("function") is None]
    ends = {edge.get("id"): (edge.get("from"), edge.get("to")) for edge in edges}
    onward = defaultdict(dict)
    for turn in net.findall("connection"):
        if turn.get("from") in ends:
            onward[turn.get("from")][turn.get("to")] = WEIGHTS[turn.get("dir")]
    trips = []
    for first in sorted(set(ends) - {edge for turns in onward.values() for edge in turns}):
        depart = 0.0
        while (depart := depart + draws.expovariate(a.flow / 3600)) < 3600:
            route = [first]
            while turns := onward.get(route[-1]):
                (edge,) = draws.choices(list(turns), list(turns.values()))
                if any(ends[edge][1] in ends[earlier] for earlier in route):
                    break
                route.append(edge)
            trips.append((round(depart), ends[first][0], ends[route[-1]][1], " ".join(route)))
    return sorted(trips)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True)
    for key, value in dict(n=5, flow=400, lanes=1, block=250, cycle=60, seed=1).items():
        parser.add_argument(f"--{key}", type=int, default=value)
    a = parser.parse_args()
    a.out.mkdir(exist_ok=True)
    net, routes, results = (a.out / name for name in ["grid.net.xml", "cars.rou.xml", "sumo.xml"])
    make_network(a, net)
    trips = make_trips(a, net)
    rows = "".join(",".join(map(str, trip)) + "\n" for trip in trips)
    (a.out / "trips.csv").write_text("depart_s,origin,destination,links\n" + rows)
    cars = "".join(
        f'<vehicle id="{id}" depart="{trip[0]}" departLane="best" departSpeed="max">'
        f'<route edges="{trip[3]}"/></vehicle>\n'
        for id, trip in enumerate(trips)
    )
    routes.write_text(f"<routes>\n{cars}</routes>\n")
    run("sumo", net_file=net, route_files=routes, tripinfo_output=results, seed=a.seed)
    driven = ElementTree.parse(results).findall("tripinfo")
    times = [float(car.get("duration")) + float(car.get("departDelay")) for car in driven]
    print(json.dumps({"vehicles": len(times), "mean_trip_s": statistics.fmean(times)}))


if __name__ == "__main__":
    main()
