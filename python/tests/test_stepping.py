"""A controller of one's own, and the Gymnasium environment."""

import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import wardrop

LOADERS = ["static", "events"]


def bottleneck(scenarios, loader):
    settings = {"loading.model": loader, "control.policy": "scale", "demand.scale": 1.5}
    settings |= {"days": 8, "replications": 1, "population.noise": 0.1}
    return scenarios / "vehicles/bottleneck.toml", settings


@pytest.mark.parametrize("loader", LOADERS)
def test_stepping_equals_the_run(loader, scenarios):
    days = wardrop.run(*bottleneck(scenarios, loader)).days
    stepper = wardrop.Stepper(*bottleneck(scenarios, loader))
    assert [stepper.step().total_cost for _ in days.day] == pytest.approx(
        list(days.none_total_cost), rel=1e-12
    )
    assert not stepper.reset().link_flows.any()
    flows = stepper.split(stepper.routes.optimum_flow)
    # On vehicles, the order of the routes decides which vehicle takes which.
    assert [stepper.step(flows).total_cost for _ in days.day] == pytest.approx(
        list(days.total_cost), rel=0.02 if loader == "events" else 1e-9
    )
    assert stepper.day == 9


@pytest.mark.parametrize(
    ("flows", "cause"),
    [
        ([0.5], "3 routes, but 1 flows"),
        ([[0.5, 0, 0]], r"one dimension, but their shape is \[1, 3\]"),
        ([np.nan, 0.25, 0.25], "route 0 is NaN"),
        ([1, -0.5, 0], "route 1 is -0.5"),
        ([0.25, 0, 0], "add up to 0.25, not to its controlled demand of 0.5"),
    ],
)
def test_bad_flows_name_the_cause_and_lose_no_day(flows, cause, scenarios):
    stepper = wardrop.Stepper(scenarios / "braess.toml")
    with pytest.raises(ValueError, match=cause):
        stepper.step(flows)
    assert stepper.day == 1


def test_weights_avoid_closed_routes(links, trips):
    closure = {"from_day": 2, "links": [5], "close": True}
    keys = {"network": links, "demand": trips, "control": {"share": 0.6}, "event": [closure]}
    stepper = wardrop.Stepper(keys)
    assert stepper.split([0, 0, 0]) == pytest.approx([0.2] * 3)
    stepper.step()
    shortcut = stepper.along_routes([0, 0, 0, 0, 1])
    assert stepper.split(shortcut) == pytest.approx(0.3 * (1 - shortcut))
    assert stepper.step(stepper.split(shortcut)).link_flows[4] == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loader", LOADERS)
def test_the_environment_passes_gymnasiums_checker(loader, scenarios):
    scenario, settings = bottleneck(scenarios, loader)
    env = gymnasium.make("wardrop.gym:wardrop/Routing-v0", scenario=scenario, settings=settings)
    check_env(env.unwrapped)

    def episode(seed):
        env.reset(seed=seed)
        steps = [env.step(np.ones(2, np.float32)) for _ in range(8)]
        assert [step[3] for step in steps] == [False] * 7 + [True]
        return [step[1] for step in steps]

    assert episode(3) == episode(3) != episode(4)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    wardrop.examples("wardrop-examples")
    names = {}
    exec("\n".join(block for block in blocks if "wardrop-examples" in block), names)
    assert (tmp_path / "results" / "braess" / "report.html").exists()
    assert 1.5 <= names["seen"].total_cost <= 2
