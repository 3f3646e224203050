"""Signals and turn penalties, from data frames."""

import pandas as pd
import pytest

import wardrop

ROADS = {
    "path": pd.DataFrame(
        {
            "from": ["w", "c", "s", "c"],
            "to": ["c", "e", "c", "n"],
            "free_flow_time": 30.0,
            "capacity": 1800.0,
            "b": 0.0,
        }
    ),
    "time_unit": "second",
}
TRIPS = pd.DataFrame({"origin": ["w", "s"], "destination": ["e", "n"], "trips": [900.0, 300.0]})
TURN = {"from": 1, "to": 2, "penalty_s": 20}


def test_webster_times_a_signal_and_a_turn_has_its_penalty():
    signal = {"node": "c", "cycle_s": 60, "phases": [{"links": [1]}, {"links": [3]}]}
    results = wardrop.equilibrium(ROADS, TRIPS, signals=[signal], turn_penalties=[TURN], turns=True)
    assert list(results.signals.green_s) == pytest.approx([39, 13])
    assert list(results.turns.penalty_s) == [20, 0]
    assert results.pairs.cost.sum() == pytest.approx(120 + results.turns.delay_s.sum())


def test_tuning_gives_green_to_the_busier_road():
    phases = [{"green_s": 26, "links": [1]}, {"green_s": 26, "links": [3]}]
    signal = {"node": "c", "cycle_s": 60, "phases": phases}
    scenario = {"network": ROADS, "demand": TRIPS, "signal": [signal], "signal_tuning": {}}
    results = wardrop.run({**scenario, "days": 1})
    assert results.signals.tuned_green_s[0] > 36
    assert results.summary["signal_tuning"]["signals"]["seconds_saved_settled"] > 0
