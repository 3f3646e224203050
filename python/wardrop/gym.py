"""A Gymnasium environment, `wardrop/Routing-v0`. It needs the extra `wardrop[gym]`."""

from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray

from ._inputs import Scenario
from ._stepping import Observed, Stepper

Observation: TypeAlias = dict[str, Any]
_LARGEST = float(np.finfo(np.float32).max)


class RoutingEnv(gymnasium.Env[Observation, NDArray[np.float32]]):
    """An episode is the scenario's days, and a step is one of them.

    The action is a weight per route, as `Stepper.split` takes them. The observation is the last
    day's `link_flows` and `link_costs`, and the `day` to come. The reward is minus the day's total
    cost, as a part of the equilibrium's.
    """

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        """The options are those of `Stepper`: `settings` and `threads`."""
        self.stepper = Stepper(scenario, **options)
        links = self.stepper.observe().link_flows.shape
        self.action_space = Box(0, 1, (len(self.stepper.routes),), np.float32)
        self.observation_space: gymnasium.Space[Any] = Dict(
            link_flows=Box(0, _LARGEST, links, np.float64),
            link_costs=Box(0, _LARGEST, links, np.float64),
            day=Box(1, self.stepper.days + 1, (1,), np.float64),
        )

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
        usual_cost = stepper.equilibrium_cost or 1.0
        seen = stepper.step(stepper.split(action))
        reward, is_over = -seen.total_cost / usual_cost, stepper.day > stepper.days
        return self._observation(seen), reward, False, is_over, {"total_cost": seen.total_cost}

    def _observation(self, seen: Observed) -> Observation:
        return {
            "link_flows": seen.link_flows,
            # A closed link's cost would overflow a learner's single precision.
            "link_costs": np.minimum(seen.link_costs, _LARGEST),
            "day": np.array([self.stepper.day], np.float64),
        }


gymnasium.register("wardrop/Routing-v0", entry_point="wardrop.gym:RoutingEnv")
