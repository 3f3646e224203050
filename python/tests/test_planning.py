"""Counts, calibration, classes, skims and comparisons, from data frames."""

import pandas as pd
import pytest

import wardrop

ROADS = pd.DataFrame(
    {
        "from": ["w", "m", "m", "w"],
        "to": ["m", "e", "n", "e"],
        "free_flow_time": [1.0, 1.0, 1.0, 9.0],
        "capacity": 1e6,
        "length": [1.0, 2.0, 3.0, 4.0],
    }
)
TRIPS = pd.DataFrame({"origin": "w", "destination": ["e", "n"], "trips": [600.0, 400.0]})
COUNTS = pd.DataFrame({"link_id": [1, 2, 3], "count": [1200.0, 720.0, 480.0]})


def test_an_equilibrium_gives_its_fit_skims_and_flows_by_class():
    truck = {"name": "truck", "demand": TRIPS.head(1), "scale": 0.1, "banned_links": [2]}
    results = wardrop.equilibrium(
        ROADS, TRIPS, classes=[truck], counts=COUNTS, skims=True, select_links=[1], turns=True
    )
    assert list(results.links.flow_truck) == [0, 0, 0, 60]
    assert results.summary["validation"]["bias_percent"] == pytest.approx(-100 / 6)
    skims = results.skims.set_index(["class", "origin", "destination"]).distance
    assert (skims["car", "w", "e"], skims["truck", "w", "e"]) == (3, 4)
    assert results.select_link.flow.sum() == results.turns.flow.sum() == 1000


def test_a_calibration_saves_a_scenario_that_runs(tmp_path):
    results = wardrop.calibrate(ROADS, COUNTS, TRIPS)
    assert list(results.demand.trips) == pytest.approx([720, 480], rel=0.01)
    results.save(tmp_path)
    again = wardrop.run(tmp_path / "scenario.toml", {"days": 1})
    assert list(again.links.flow) == pytest.approx(list(results.links.flow))


def test_a_prior_comes_from_a_frame_of_zones():
    zones = pd.DataFrame({"zone": ["w", "e", "n"], "households": [90, 0, 0], "jobs": [0, 60, 40]})
    calibration = wardrop.calibrate(ROADS, COUNTS, zones=zones).summary["calibration"]
    assert calibration["prior_source"] == "zones"
    assert calibration["held_out"]["rmse_percent"] < 1


def test_two_results_are_compared_only_on_the_same_trips():
    before = wardrop.equilibrium(ROADS, TRIPS)
    after = wardrop.equilibrium(ROADS, TRIPS, edits=[{"links": [2], "close": True}])
    saved = wardrop.compare(before, after).pairs.cost_saved
    assert list(saved) == pytest.approx([-4200, 0], abs=1e-6)
    with pytest.raises(wardrop.Error, match="different trips"):
        wardrop.compare(before, wardrop.equilibrium(ROADS, TRIPS, demand_scale=2))
