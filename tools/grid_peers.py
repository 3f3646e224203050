#!/usr/bin/env python3
"""Within-day loading throughput of UXsim and SUMO meso on one exactly specified case.

Network  N x N grid (N=20), node id = y*N + x at (500x, 500y) m; a directed link each way
         between neighbours: 500 m, 1 lane, 50 km/h (36 s free flow), jam spacing 7.5 m.
         No signals, no junction control, no internal links.
Demand   G groups (G=10000) of 5 vehicles. SplitMix64, seed 1. For g = 0..G-1:
         o = next() % N^2; d = next() % N^2, redrawing d while d == o;
         depart = 5 * floor(g * 720 / G) s, so departures span one hour.
         All 5 vehicles share o, d and depart (UXsim deltan=5 carries them as one platoon).
Routes   Fixed: along x first, then along y (a shortest route, and free of cyclic blocking).
Horizon  5400 s by default. One traversal = one vehicle crossing one link.
Capacity Each peer's own rule: UXsim reaction time 1 s (about 2340 veh/h), SUMO default taus.

Usage    grid_peers.py --sumo-bin DIR [--repeat 3] [MODE ...]
         Needs uxsim importable for ux-* modes, and DIR holding the native sumo and netconvert
         (site-packages/sumo/bin of the eclipse-sumo wheel). Mode `csv` only writes the case:
         a GMNS network, and groups.csv for `wardrop simulate --trips`.
         Every run is a fresh single-threaded process. Prints one JSON line per mode (medians).
"""

import argparse
import itertools
import json
import os
import re
import resource
import statistics
import subprocess
import sys

LENGTH, SPEED, SPACING, GROUP, MASK = 500.0, 50 / 3.6, 7.5, 5, 2**64 - 1
UX = {"ux-cpp-5": (True, 5), "ux-cpp-1": (True, 1), "ux-py-5": (False, 5), "ux-py-1": (False, 1)}
SUMO = {"sumo-meso": [], "sumo-meso-1seg": ["--meso-edgelength", "500"], "sumo-ltm": ["--meso-ltm"]}
SUMO_STATS = {}


def splitmix64(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) & MASK
        z = ((state ^ state >> 30) * 0xBF58476D1CE4E5B9) & MASK
        z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
        yield z ^ z >> 31


def links(n):
    return [
        (y * n + x, (y + j) * n + x + i)
        for y in range(n)
        for x in range(n)
        for i, j in ((1, 0), (-1, 0), (0, 1), (0, -1))
        if 0 <= x + i < n and 0 <= y + j < n
    ]


def groups(n, count):
    """Yields (departure in s, node path)."""
    rng = splitmix64(1)
    for g in range(count):
        o = d = next(rng) % (n * n)
        while d == o:
            d = next(rng) % (n * n)
        path = [o]
        while path[-1] % n != d % n:
            path.append(path[-1] + (1 if d % n > path[-1] % n else -1))
        while path[-1] != d:
            path.append(path[-1] + (n if d > path[-1] else -n))
        yield 5 * (g * 720 // count), path


def names(path):
    return [f"{a}_{b}" for a, b in itertools.pairwise(path)]


def user():
    return resource.getrusage(resource.RUSAGE_SELF).ru_utime


def uxsim_child(a, mode):
    from uxsim import World

    cpp, dn = UX[mode]
    start = user()
    # Logging off; route search runs once only, since every route is enforced.
    w = World(
        cpp=cpp,
        deltan=dn,
        tmax=a.horizon,
        random_seed=0,
        threads=1,
        print_mode=0,
        save_mode=0,
        show_progress=0,
        vehicle_logging_timestep_interval=-1,
        duo_update_time=10**6,
    )
    for v in range(a.n**2):
        w.addNode(str(v), v % a.n * LENGTH, v // a.n * LENGTH)
    for u, v in links(a.n):
        w.addLink(
            f"{u}_{v}", str(u), str(v), LENGTH, free_flow_speed=SPEED, jam_density=1 / SPACING
        )
    due = []
    for t, path in groups(a.n, a.groups):
        for _ in range(GROUP // dn):
            veh = w.addVehicle(str(path[0]), str(path[-1]), t)
            veh.enforce_route(names(path))
            due.append((veh, t))
    w.finalize_scenario()
    built = user()
    w.exec_simulation(until_t=a.horizon - 2 * w.DELTAT)  # stops short of the post-processing
    ran = user()
    w.exec_simulation()
    post = user()
    times = [v.arrival_time * w.DELTAT - t for v, t in due if v.state == "end"]
    print(
        json.dumps(
            dict(
                build_s=built - start,
                sim_s=ran - built,
                post_s=post - ran,
                arrived=len(times) * dn,
                mean_trip_s=statistics.mean(times),
                counted=sum(link.cum_arrival[-1] for link in w.LINKS),
            )
        )
    )


def measured(cmd):
    env = dict(os.environ, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg")
    p = subprocess.Popen(cmd, stdout=subprocess.PIPE, text=True, env=env)
    out = p.stdout.read()
    _, status, ru = os.wait4(p.pid, 0)
    if status:
        sys.exit(f"failed: {cmd}\n{out}")
    return out, dict(
        process_user_s=ru.ru_utime, process_sys_s=ru.ru_stime, peak_mb=ru.ru_maxrss / 1024
    )


def write(path, head, rows, tail=""):
    with open(path, "w") as f:
        f.write(head + "\n")
        f.writelines(r + "\n" for r in rows)
        f.write(tail)


def sumo_files(a):
    o = a.out
    write(
        f"{o}/g.nod.xml",
        "<nodes>",
        (
            f'<node id="{v}" x="{v % a.n * LENGTH}" y="{v // a.n * LENGTH}" type="priority"/>'
            for v in range(a.n**2)
        ),
        "</nodes>",
    )
    write(
        f"{o}/g.edg.xml",
        "<edges>",
        (
            f'<edge id="{u}_{v}" from="{u}" to="{v}" '
            f'numLanes="1" speed="{SPEED}" length="{LENGTH}"/>'
            for u, v in links(a.n)
        ),
        "</edges>",
    )
    write(
        f"{o}/g.rou.xml",
        '<routes><vType id="c" length="5" minGap="2.5" speedDev="0" sigma="0"/>',
        (
            f'<route id="r{g}" edges="{" ".join(names(p))}"/>'
            + "".join(
                f'<vehicle id="{g}.{k}" type="c" route="r{g}" depart="{t}" departSpeed="max"/>'
                for k in range(GROUP)
            )
            for g, (t, p) in enumerate(groups(a.n, a.groups))
        ),
        "</routes>",
    )
    measured(
        [
            f"{a.sumo_bin}/netconvert",
            "-X",
            "never",
            "-n",
            f"{o}/g.nod.xml",
            "-e",
            f"{o}/g.edg.xml",
            "--no-internal-links",
            "--no-turnarounds",
            "--junctions.limit-turn-speed",
            "-1",
            "--precision",
            "6",
            "-o",
            f"{o}/g.net.xml",
        ]
    )


def run(a, mode):
    if mode in UX:
        out, r = measured(
            [
                sys.executable,
                __file__,
                "--child",
                "--n",
                str(a.n),
                "--groups",
                str(a.groups),
                "--horizon",
                str(a.horizon),
                mode,
            ]
        )
        return r | json.loads(out.splitlines()[-1])
    cmd = [
        f"{a.sumo_bin}/sumo",
        "-n",
        f"{a.out}/g.net.xml",
        "-r",
        f"{a.out}/g.rou.xml",
        "--mesosim",
        "-X",
        "never",
        "--xml-validation.routes",
        "never",
        "--end",
        str(a.horizon),
        "--time-to-teleport",
        "-1",
        "--no-step-log",
    ] + SUMO[mode]
    _, r = measured(cmd)  # timed without trip statistics; one more run supplies them
    if mode not in SUMO_STATS:
        SUMO_STATS[mode] = measured([*cmd, "--duration-log.statistics"])[0]
    out = SUMO_STATS[mode]
    stats = out[out.index("Statistics (avg") :]

    def number(key):
        return float(re.search(key + r":? ([\d.]+)", stats)[1])

    # sim_s includes reading the XML, which SUMO streams while it runs.
    return r | dict(
        sim_s=r["process_user_s"],
        arrived=number("avg of"),
        mean_trip_s=number("Duration") + number("DepartDelay"),
    )


def main():
    p = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    p.add_argument(
        "modes", nargs="*", default=["csv", "ux-cpp-5", "ux-cpp-1", "sumo-meso", "sumo-meso-1seg"]
    )
    for key, value in dict(
        n=20, groups=10000, horizon=5400, repeat=3, out="grid_case", sumo_bin="."
    ).items():
        p.add_argument("--" + key.replace("_", "-"), type=type(value), default=value)
    p.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    a = p.parse_args()
    if a.child:
        return uxsim_child(a, a.modes[0])
    os.makedirs(a.out, exist_ok=True)
    total = GROUP * sum(len(path) - 1 for _, path in groups(a.n, a.groups))
    cars = GROUP * a.groups
    print(
        json.dumps(
            dict(
                links=len(links(a.n)),
                vehicles=cars,
                traversals=total,
                free_flow_mean_s=36 * total / cars,
            )
        ),
        flush=True,
    )
    if any(m in SUMO for m in a.modes):
        sumo_files(a)
    for mode in a.modes:
        if mode == "csv":
            write(
                f"{a.out}/config.csv",
                "dataset_name,short_length,long_length,speed",
                ["grid,meter,km,kph"],
            )
            write(
                f"{a.out}/node.csv",
                "node_id,x_coord,y_coord",
                (f"{v},{v % a.n * LENGTH},{v // a.n * LENGTH}" for v in range(a.n**2)),
            )
            write(
                f"{a.out}/link.csv",
                "link_id,from_node_id,to_node_id,directed,length,lanes,free_speed,capacity",
                (f"{i},{u},{v},true,0.5,1,50,2340" for i, (u, v) in enumerate(links(a.n), 1)),
            )
            write(
                f"{a.out}/groups.csv",
                "depart_s,vehicles,nodes",
                (f"{t},{GROUP},{' '.join(map(str, path))}" for t, path in groups(a.n, a.groups)),
            )
            continue
        runs = [run(a, mode) for _ in range(a.repeat)]
        r = {k: round(statistics.median(x[k] for x in runs), 3) for k in runs[0]}
        r["sim_s_all"] = [round(x["sim_s"], 3) for x in runs]
        r["traversals_per_s"] = round(total / r["sim_s"]) if r["arrived"] == cars else None
        print(json.dumps({"mode": mode} | r), flush=True)


if __name__ == "__main__":
    main()
