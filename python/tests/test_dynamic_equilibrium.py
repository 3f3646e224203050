import pytest

import wardrop

ROADS = """time_unit = "second"
length_unit = "metre"
links = [
  { from = 1, to = 2, length = 1800, bpr = { time = 120, capacity = 1200 } },
  { from = 1, to = 2, length = 4500, bpr = { time = 300, capacity = 1800 } },
]
trips = [{ from = 1, to = 2, flow = 3600 }]
"""


def test_two_bottlenecks_settle_and_serve_as_a_start(tmp_path):
    roads = tmp_path / "roads.toml"
    roads.write_text(ROADS)
    cold = wardrop.equilibrium(roads, model="events", gap=0.002, vehicles={"per_trip": True})
    assert cold.summary["equilibrium"]["mean_trip_seconds"] == pytest.approx(640, rel=0.03)
    cold.save(tmp_path / "cold")
    warm = wardrop.equilibrium(roads, model="events", start=tmp_path / "cold" / "trips.csv")
    assert warm.summary["equilibrium"]["loadings"] == 1
    with pytest.raises(wardrop.Error, match="events"):
        wardrop.equilibrium(roads, vehicles={"per_trip": True})


def test_chosen_departures_cost_what_vickrey_says(scenarios):
    wish = {"arrive_s": [9000, 9000], "early": 0.5, "late": 2.0}
    bridge = scenarios.parent / "networks/bridge.toml"
    solved = wardrop.equilibrium(bridge, model="events", demand_scale=0.25, departure_choice=wish)
    exact = 300 + 0.4 * 1500 / 3000 * 3600
    assert solved.summary["equilibrium"]["mean_cost_seconds"] == pytest.approx(exact, rel=0.01)
