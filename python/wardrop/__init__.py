"""Traffic network simulation with optimal control."""

from ._jobs import equilibrium, examples, merge, run, sweep
from ._native import VERSION, Error
from ._results import Results, ResultWarning
from ._stepping import Observed, Stepper

__version__ = VERSION
__all__ = [
    "Error",
    "Observed",
    "ResultWarning",
    "Results",
    "Stepper",
    "equilibrium",
    "examples",
    "merge",
    "run",
    "sweep",
]
