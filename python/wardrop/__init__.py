"""Traffic network simulation with optimal control."""

from ._jobs import calibrate, compare, equilibrium, examples, merge, run, sweep
from ._native import VERSION, Error
from ._results import Results, ResultWarning
from ._stepping import Observed, ObservedPeriods, Stepper

__version__ = VERSION
__all__ = [
    "Error",
    "Observed",
    "ObservedPeriods",
    "ResultWarning",
    "Results",
    "Stepper",
    "calibrate",
    "compare",
    "equilibrium",
    "examples",
    "merge",
    "run",
    "sweep",
]
