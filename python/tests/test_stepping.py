"""A controller of one's own, and the Gymnasium environment."""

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
    flows = stepper.split(stepper.optimum_by_period.squeeze())
    assert stepper.optimum_by_period.sum(axis=0) == pytest.approx(list(stepper.routes.optimum_flow))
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
        steps = [env.step(np.ones(env.action_space.shape, np.float32)) for _ in range(8)]
        assert [step[3] for step in steps] == [False] * 7 + [True]
        return [step[1] for step in steps]

    assert episode(3) == episode(3) != episode(4)


def test_the_reward_is_the_gap_closed(scenarios):
    # On Pigou's network, routing half of the trips round the narrow link is optimal.
    settings = {"control.share": 0.5, "days": 3}
    env = gymnasium.make(
        "wardrop.gym:wardrop/Routing-v0",
        scenario=scenarios / "pigou.toml",
        settings=settings,
        render_mode=None,
    )
    stepper = env.unwrapped.stepper
    is_wide = stepper.along_routes(stepper.links.free_flow_time)
    for action, reward in [(is_wide, 1), (1 - is_wide, 0)]:
        env.reset(seed=1)
        assert env.step(action.astype(np.float32))[1] == pytest.approx(reward, abs=0.02)


def test_vehicles_are_observed_and_routed_by_period(scenarios):
    settings = {"control.share": 1, "vehicles.departures": "even"}
    stepper = wardrop.Stepper(scenarios / "vehicles/bottleneck.toml", settings)
    assert stepper.controlled_demand_by_period.ravel().tolist() == [250] * 12
    takes_bridge = stepper.along_routes([0, 1, 0])
    weights = np.array([takes_bridge] * 2 + [1 - takes_bridge] * 10)
    assert stepper.step(stepper.split(weights)).link_flows.tolist() == [500, 500, 2500]
    seen = stepper.observe_periods()
    assert seen.times.shape == (24, 3)
    # 3,000 an hour meet a bridge for 2,000. Those who leave in the second five minutes wait from
    # 2.5 to 5 minutes for it, and a car that enters it holds up all who are still to cross.
    assert seen.times[1, 0] == pytest.approx(5 + 3.75, abs=0.1)
    assert seen.queues[2, 0] > 100
    assert seen.externalities[1].sum() > seen.externalities[3, :2].sum() > 0
    with pytest.raises(ValueError, match="in period 1 add up to 2"):
        stepper.step(np.ones((12, 2)))


def test_a_new_route_can_be_driven(scenarios):
    settings = {"control.share": 1, "demand.scale": 0.1, "vehicles.departures": "even"}
    stepper = wardrop.Stepper(scenarios / "vehicles/bottleneck.toml", settings)
    assert list(stepper.routes.links) == ["1 2"]
    assert [stepper.add_route([3]), stepper.add_route([1, 2])] == [1, 0]
    assert stepper.step([0, 300]).total_cost == pytest.approx(300 * 11)
    with pytest.raises(ValueError, match="no trips from suburb to bridge"):
        stepper.add_route([1])


@pytest.mark.parametrize("loader", LOADERS)
def test_hedge_in_python_equals_hedge_in_rust(loader, scenarios):
    def hedge(shares, losses, rate):
        return shares * np.exp(-rate * losses)

    scenario, settings = bottleneck(scenarios, loader)
    own = wardrop.run(scenario, settings, rule=hedge).days.total_cost
    assert list(own) == pytest.approx(list(wardrop.run(scenario, settings).days.total_cost))


@pytest.mark.parametrize(
    ("rule", "kind", "cause"),
    [
        (lambda shares, losses, rate: 1 / 0, ZeroDivisionError, "division"),
        (lambda shares, losses, rate: shares[:, 0], wardrop.Error, "shape"),
        (lambda shares, losses, rate: -shares, wardrop.Error, "not negative"),
        ({3: max}, wardrop.Error, "no population at position 3"),
    ],
)
def test_a_faulty_rule_raises_its_cause(rule, kind, cause, scenarios):
    with pytest.raises(kind, match=cause):
        wardrop.run(scenarios / "pigou.toml", {"control.policy": "scale"}, rule=rule)
