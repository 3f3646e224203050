"""From a network to a plot of benefit against the controlled share. It needs matplotlib."""

import matplotlib.pyplot as plt
import pandas as pd

import wardrop

links = pd.DataFrame(
    [
        ("home", "north", "x"),
        ("north", "work", "1"),
        ("home", "south", "1"),
        ("south", "work", "x"),
        ("north", "south", "0"),
    ],
    columns=["from", "to", "delay"],
)
trips = pd.DataFrame({"origin": ["home"], "destination": ["work"], "trips": [1.0]})

table = wardrop.sweep(
    {"network": links, "demand": trips},
    {
        "control.policy": ["scale", "greedy", "optimal"],
        "control.share": [tenths / 10 for tenths in range(11)],
    },
).sweep

benefit = 100 * table.pivot(index="control.share", columns="control.policy", values="gap_closed")
benefit.plot(marker="o", xlabel="Controlled share", ylabel="Gap to the optimum closed (%)")
plt.savefig("benefit_by_share.png")
