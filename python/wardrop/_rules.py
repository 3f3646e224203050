"""Learning rules that are Python functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from . import _native

#: Takes `shares`, `losses` and a `rate`, and returns new shares.
Rule: TypeAlias = Callable[[Any, Any, float], Any]


def by_population(rule: Rule | Mapping[int, Rule] | None) -> list[tuple[int, Rule]]:
    """Each rule with its population's position. A function alone is that of the first."""
    rules = dict(rule) if isinstance(rule, Mapping) else {} if rule is None else {0: rule}
    for position, function in rules.items():
        if not (isinstance(position, int) and position >= 0 and callable(function)):
            raise _native.Error(
                "rule must be a function, or a dict of them by the position of their population"
            )
    return list(rules.items())
