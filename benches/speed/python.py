"""The Python side of python.rs: prints the least seconds that a job takes."""

import sys
import tempfile
import timeit
import warnings

import wardrop

warnings.simplefilter("ignore", wardrop.ResultWarning)
job, path, threads, *rest = sys.argv[1:]
options = {"threads": int(threads)}

if job == "step":
    stepper = wardrop.Stepper(path, {"control.share": 0.1}, **options)
    flows, days = stepper.split(stepper.routes.optimum_flow), int(rest[0])
    print(min(timeit.repeat(lambda: stepper.step(flows), stepper.reset, number=days)) / days)
else:
    call = {
        "equilibrium": lambda: wardrop.equilibrium(
            path, toll_factor=0.02, distance_factor=0.04, **options
        ),
        "run": lambda: wardrop.run(path, **options),
        "sweep": lambda: wardrop.sweep(path, {"seed": [1, 2]}, **options),
    }[job]
    with tempfile.TemporaryDirectory() as folder:
        print(min(timeit.repeat(lambda: call().save(folder), number=1, repeat=3)))
