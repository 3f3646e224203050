#!/usr/bin/env python3
"""Directed drivable kilometres of an OSM file, sharing no code with the importer.

    osm_reference.py FILE...        (needs osmium, numpy and scipy)

Kept: highway = motorway to tertiary with their links, unclassified, residential, living_street.
Dropped: area=yes; impassable ways; oneway=reversible; segments with a missing node; directions
whose most specific tag with a known value, among motorcar, motor_vehicle, vehicle, access,
excludes cars; ways for car pools only. Destination-only roads are kept.
Motorways and roundabouts are one-way unless tagged otherwise. Barriers and turn
restrictions are not applied. Lengths are haversine with R = 6371.0088 km.
"""

import itertools
import json
import math
import sys

import numpy as np
import osmium
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

MAJOR = ("motorway", "trunk", "primary", "secondary", "tertiary")
DRIVABLE = {
    *MAJOR,
    *(f"{kind}_link" for kind in MAJOR),
    "unclassified",
    "residential",
    "living_street",
}
MODES = ("motorcar", "motor_vehicle", "vehicle")
EXCLUDING = {
    *("no", "private", "permit", "restricted", "military", "official", "agricultural", "forestry"),
    *("emergency", "emergency_vehicle", "psv", "bus", "minibus", "taxi", "share_taxi"),
    *("foot", "bicycle"),
}
ADMITTING = {
    *("yes", "designated", "permissive", "public", "allowed", *MODES),
    *("destination", "delivery", "customers", "residents"),
}


def kilometres(a: tuple[float, float], b: tuple[float, float]) -> float:
    x1, y1, x2, y2 = map(math.radians, a + b)
    h = math.sin((y2 - y1) / 2) ** 2 + math.cos(y1) * math.cos(y2) * math.sin((x2 - x1) / 2) ** 2
    return 2 * 6371.0088 * math.asin(math.sqrt(h))


def directions(tags: dict[str, str]) -> tuple[bool, bool]:
    """Whether cars may drive the way forward and backward."""
    impassable = tags.get("impassable") == "yes" or "impassable" in (
        tags.get("status"),
        tags.get("smoothness"),
    )
    oneway = next((tags[k] for k in [*(f"oneway:{m}" for m in MODES), "oneway"] if k in tags), None)
    closed = tags.get("area") == "yes" or impassable or oneway == "reversible"
    if closed or tags.get("highway") not in DRIVABLE:
        return False, False
    implied = tags["highway"] == "motorway" or tags.get("junction") in ("roundabout", "circular")
    one_way = oneway in ("yes", "true", "1") or (
        implied and oneway not in ("no", "false", "0", "alternating", "-1", "reverse")
    )

    def admits(side: str) -> bool:
        hov_lanes = {v for k in tags if k.startswith("hov:lanes") for v in tags[k].split("|")}
        for mode in (*MODES, "access"):
            if mode == "vehicle" and hov_lanes | {tags.get("hov")} == {"designated"}:
                return False
            for key in (f"{mode}:{side}", mode):
                values = {value.strip() for value in tags.get(key, "").split(";")}
                if values & (ADMITTING | EXCLUDING):
                    return bool(values & ADMITTING)
        return True

    return admits("forward") and oneway not in ("-1", "reverse"), admits("backward") and not one_way


def measure(path: str) -> dict[str, float]:
    places, ways = {}, []
    for item in osmium.FileProcessor(path):
        if item.is_node() and item.location.valid():
            places[item.id] = (item.lon, item.lat)
        elif item.is_way():
            ways.append((directions(dict(item.tags)), [n.ref for n in item.nodes]))
    ends, lengths = [], []
    for (forward, backward), nodes in ways:
        for u, v in itertools.pairwise(nodes):
            if u != v and u in places and v in places:
                pairs = [(u, v)] * forward + [(v, u)] * backward
                ends += pairs
                lengths += [kilometres(places[u], places[v])] * len(pairs)
    ids, index = np.unique(np.array(ends), return_inverse=True)
    u, v = index.reshape(-1, 2).T
    graph = csr_matrix((np.ones(len(u)), (u, v)), shape=(len(ids),) * 2)
    part = connected_components(graph, connection="strong")[1]
    inside = part == np.bincount(part).argmax()
    km = np.array(lengths)
    return {
        "drivable_km": round(km.sum(), 3),
        "connected_km": round(km[inside[u] & inside[v]].sum(), 3),
    }


if __name__ == "__main__":
    print(json.dumps({path: measure(path) for path in sys.argv[1:]}, indent=2))
