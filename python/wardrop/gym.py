"""A Gymnasium environment, `wardrop/Routing-v0`. It needs the extra `wardrop[gym]`."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray

from ._inputs import Scenario
from ._stepping import Observed, Stepper

Observation: TypeAlias = dict[str, Any]
_LARGEST = float(np.finfo(np.float32).max)
# Where the equilibrium is all but optimal, rewards are in units of this part of its cost.
_LEAST_STAKE = 1e-3


class RoutingEnv(gymnasium.Env[Observation, NDArray[np.float32]]):
    """An episode is the scenario's days, and a step is one of them.

    The action is a weight per route, as `Stepper.split` takes them; on vehicles, a row of them per
    period of departure. The observation is the last day's `link_flows` and `link_costs`, its
    `queues`, `times` and `externalities` by period, and the `day` to come. The reward is the part
    of the way from the equilibrium's cost to the optimum's that the day went.
    """

    def __init__(self, scenario: Scenario, render_mode: None = None, **options: Any) -> None:
        """The options are those of `Stepper`. There is nothing to render."""
        if render_mode is not None:
            raise ValueError(f"render_mode must be None, but is {render_mode!r}")
        self.stepper = Stepper(scenario, **options)
        links = self.stepper.observe().link_flows.shape
        by_period = self.stepper.observe_periods().times.shape
        self._fit_actions()
        self.observation_space: gymnasium.Space[Any] = Dict(
            link_flows=Box(0, _LARGEST, links, np.float64),
            link_costs=Box(0, _LARGEST, links, np.float64),
            queues=Box(0, _LARGEST, by_period, np.float64),
            times=Box(0, _LARGEST, by_period, np.float64),
            externalities=Box(0, _LARGEST, by_period, np.float64),
            day=Box(1, self.stepper.days + 1, (1,), np.float64),
        )

    def _fit_actions(self) -> None:
        periods, routes = self.stepper.periods, len(self.stepper.routes)
        self.action_space = Box(0, 1, (periods, routes) if periods > 1 else (routes,), np.float32)

    def add_route(self, links: Iterable[object]) -> int:
        """Offer one more route, as `Stepper.add_route` does. The actions grow to match."""
        row = self.stepper.add_route(links)
        self._fit_actions()
        return row

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        return self._observation(self.stepper.reset(seed)), {}

    def step(
        self, action: NDArray[np.float32]
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        stepper = self.stepper
        if stepper.day > stepper.days:
            raise gymnasium.error.ResetNeeded("the scenario's days are over")
        usual = stepper.equilibrium_cost
        stake = max(usual - stepper.optimum_cost, _LEAST_STAKE * usual) or 1.0
        seen = stepper.step(stepper.split(action))
        reward, is_over = (usual - seen.total_cost) / stake, stepper.day > stepper.days
        return self._observation(seen), reward, False, is_over, {"total_cost": seen.total_cost}

    def _observation(self, seen: Observed) -> Observation:
        return {
            "link_flows": seen.link_flows,
            # A closed link's cost would overflow a learner's single precision.
            "link_costs": np.minimum(seen.link_costs, _LARGEST),
            **self.stepper.observe_periods()._asdict(),
            "day": np.array([self.stepper.day], np.float64),
        }


gymnasium.register("wardrop/Routing-v0", entry_point="wardrop.gym:RoutingEnv")
