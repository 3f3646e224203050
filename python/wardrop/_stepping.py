"""A scenario's days, stepped by a controller of your own."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native
from ._inputs import Scenario, given
from ._results import frame
from ._rules import Rule, by_population

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray


class Observed(NamedTuple):
    """One day on the roads. The arrays follow `Stepper.links`."""

    link_flows: NDArray[np.float64]
    link_costs: NDArray[np.float64]
    total_cost: float


class ObservedPeriods(NamedTuple):
    """The same day, with a row per period of entry and a column per link.

    Times are in the network's unit. The static model has one period, and no queues.
    """

    queues: NDArray[np.float64]
    times: NDArray[np.float64]
    externalities: NDArray[np.float64]


def _floats(values: ArrayLike) -> NDArray[np.float64]:
    # The command imports this package too, and has no need of numpy.
    import numpy as np

    return np.asarray(values, dtype=np.float64)


class Stepper:
    """A scenario whose recruits you route, over the routes of its equilibrium and its optimum.

    Its `[control]` says who is recruited, and its `[loading]` how flows become costs. Its policy is
    not used.
    """

    def __init__(
        self,
        scenario: Scenario,
        settings: Mapping[str, Any] | None = None,
        *,
        rule: Rule | Mapping[int, Rule] | None = None,
        threads: int | None = None,
    ) -> None:
        self._native = _native.Stepper(given(scenario, settings), by_population(rule), threads)

    def reset(self, seed: int | None = None) -> Observed:
        """Go back to the morning of day 1, on another seed if one is given."""
        if seed is not None and not 0 <= seed < 2**64:
            raise _native.Error(f"the seed must be from 0 to 2**64 - 1, but is {seed}")
        self._native.reset(seed)
        return self.observe()

    def observe(self) -> Observed:
        """The day that was last travelled, or before the first, the empty roads."""
        return Observed(*self._native.observe())

    def observe_periods(self) -> ObservedPeriods:
        """That day's queues, times and externalities, by period and link."""
        periods, values = self._native.observe_periods()
        return ObservedPeriods(*(array.reshape(periods, -1) for array in values))

    def add_route(self, links: Iterable[object]) -> int:
        """Offer one more route, given as link ids, and return its row in `routes`.

        It comes after its pair's other routes, so later rows move down by one.
        """
        return self._native.add_route([str(link) for link in links])

    def step(self, flows: ArrayLike | None = None) -> Observed:
        """Travel one day with a controlled flow on each route, and let everyone else learn from it.

        Each pair's flows must add up to its `controlled_demand`. On vehicles there may be a row
        of flows per period, for `controlled_demand_by_period`. Without flows, the recruits choose
        for themselves.
        """
        self._native.step(None if flows is None else _floats(flows))
        return self.observe()

    def split(self, weights: ArrayLike) -> NDArray[np.float64]:
        """Flows that share each pair's controlled demand among its open routes, by their weights.

        A pair whose weights are all zero is split evenly. The flows have the weights' shape.
        """
        weights = _floats(weights)
        return self._native.split(weights).reshape(weights.shape)

    def along_routes(self, per_link: ArrayLike) -> NDArray[np.float64]:
        """The total of a value per link, such as its cost, along each route."""
        return self._native.along_routes(_floats(per_link))

    @property
    def route_penalties(self) -> NDArray[np.float64]:
        """What the turn penalties along each route add to the costs of its links."""
        return self._native.route_penalties()

    @property
    def day(self) -> int:
        """The day that is about to be travelled, counted from 1."""
        return self._native.day()

    @property
    def days(self) -> int:
        """How many days the scenario has."""
        return self._native.days()

    @property
    def controlled_demand(self) -> NDArray[np.float64]:
        """What each pair's controlled flows must add up to today."""
        return self._native.controlled_demand()

    @property
    def periods(self) -> int:
        """How many periods of departure there are. The static model has one."""
        return self._native.periods()

    @property
    def controlled_demand_by_period(self) -> NDArray[np.float64]:
        """The controlled demand, with a row per period and a column per pair."""
        return self._native.controlled_demand_by_period().reshape(self.periods, -1)

    @property
    def optimum_by_period(self) -> NDArray[np.float64]:
        """The flows of today's optimum, with a row per period and a column per route."""
        return self._native.optimum_by_period().reshape(self.periods, -1)

    @property
    def equilibrium_cost(self) -> float:
        """The total cost at today's equilibrium."""
        return self._native.benchmarks()[0]

    @property
    def optimum_cost(self) -> float:
        """The total cost at today's optimum, or on vehicles the best that was found."""
        return self._native.benchmarks()[1]

    @property
    def links(self) -> pd.DataFrame:
        """A row per link."""
        return frame(self._native.links())

    @property
    def routes(self) -> pd.DataFrame:
        """A row per route, in the order of the flows, with today's `optimum_flow`.

        `pair` is the position of its pair in `controlled_demand`.
        """
        return frame(self._native.routes())
