"""Sweeps on executors and in shards, beside the local one."""

import json
import os
import shutil
import signal
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from threading import Timer

import numpy as np
import pytest
from distributed import Client, LocalCluster

import wardrop

VARY = {"control.share": np.array([0.1, 0.2, 0.3]), "control.policy": ["scale", "greedy"]}
OPTIONS = ["--vary=control.share=0.1,0.2,0.3", "--vary=control.policy=scale,greedy"]

pytestmark = pytest.mark.filterwarnings("ignore::wardrop.ResultWarning")


def assert_same(results, expected):
    assert {**results.summary, "seconds": None} == {**expected.summary, "seconds": None}
    assert results.sweep.equals(expected.sweep)
    assert results.days.equals(expected.days)


def test_a_sweep_equals_the_commands_and_its_shards(scenarios, command, assert_written):
    local = wardrop.sweep(scenarios / "braess.toml", VARY)
    command("sweep", scenarios / "braess.toml", *OPTIONS, "--out=whole")
    assert_written(local, "whole")
    command("sweep", scenarios / "braess.toml", *OPTIONS, "--shard=2/2", "--out=parts")
    with pytest.raises(ValueError, match="shard 1/2 is missing"):
        wardrop.merge("parts")
    command("sweep", scenarios / "braess.toml", *OPTIONS, "--shard=1/2", "--out=parts")
    assert_same(wardrop.merge("parts"), local)


def test_processes_take_inputs_from_memory(links, trips):
    keys = {"network": links, "demand": trips, "population": [{"noise": 0.1}], "replications": 3}
    local = wardrop.sweep(keys, VARY)
    with ProcessPoolExecutor(2) as executor:
        assert_same(wardrop.sweep(keys, VARY, executor), local)
        with pytest.raises(wardrop.Error, match="moon"):
            wardrop.sweep({**keys, "event": [{"from_day": 2, "links": ["moon"]}]}, VARY, executor)


@pytest.mark.parametrize("network", ["networks/city_net.tntp", "gmns"])
def test_workers_need_none_of_the_senders_files(network, scenarios, command):
    home = scenarios.parent
    command("convert", home / "networks/city_net.tntp", "--to=gmns", "--out", home / "gmns")
    keys, vary = {"network": home / network, "days": 3, "demand": {"scale": 0.1}}, {"seed": [1, 2]}
    local = wardrop.sweep(keys, vary)

    class Elsewhere(ThreadPoolExecutor):
        def submit(self, *task):
            shutil.rmtree(home, ignore_errors=True)
            return super().submit(*task)

    with Elsewhere() as executor:
        assert_same(wardrop.sweep(keys, vary, executor), local)


def stall_once(task, *arguments):
    """Holds the first worker that gets here in the middle of its task."""
    try:
        os.symlink(str(os.getpid()), "victim")
    except FileExistsError:
        return task(*arguments)
    time.sleep(600)


class Killing(Executor):
    """Kills the worker that takes the third run, while the others are under way."""

    def __init__(self, inner):
        self.inner, self.count = inner, 0

    def submit(self, *task):
        self.count += 1
        if self.count != 3:
            return self.inner.submit(*task)
        future = self.inner.submit(stall_once, *task)
        for _ in range(3000):
            if Path("victim").is_symlink():
                break
            time.sleep(0.01)
        os.kill(int(os.readlink("victim")), signal.SIGKILL)
        return future


def test_a_dask_cluster_equals_the_local_sweep_even_if_a_worker_dies(scenarios):
    job = (scenarios / "vehicles/bottleneck.toml", VARY)
    # Two minutes of the peak, at its usual rate.
    settings = {"days": 5, "replications": 2, "demand.scale": 1 / 30, "vehicles.duration_s": 120}
    local = wardrop.sweep(*job, settings=settings)
    on_loopback = {"host": "127.0.0.1", "dashboard_address": None}
    # Even with no dashboard, the scheduler serves its health over HTTP.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=quiet, **on_loopback) as c,
        Client(c) as client,
    ):
        workers = set(client.run(os.getpid).values())
        assert len(workers - {os.getpid()}) == 2
        executor = client.get_executor(pure=False)
        assert_same(wardrop.sweep(*job, executor, settings=settings), local)
        assert_same(wardrop.sweep(*job, Killing(executor), settings=settings, out="out"), local)
        assert int(os.readlink("victim")) in workers

        # With one more share, only the runs of that share are sent.
        more, counting = {**VARY, "control.share": [0.1, 0.2, 0.3, 0.4]}, Killing(executor)
        resumed = wardrop.sweep(job[0], more, counting, settings=settings, out="out")
        assert (counting.count, resumed.summary["sweep"]["reused"]) == (2, 6)
        assert resumed.sweep["cost_saved"][:6].equals(local.sweep["cost_saved"])


class Inline(Executor):
    """Does each task at once, and loses all that come after the first few."""

    def __init__(self, most):
        self.most, self.runs = most, []

    def submit(self, task, *arguments):
        future = Future()
        if len(self.runs) < self.most:
            self.runs.append(task(*arguments))
            future.set_result(self.runs[-1])
        else:
            future.set_running_or_notify_cancel()
            Timer(0.2, future.set_exception, [ConnectionError()]).start()
        return future


def test_an_interrupted_sweep_goes_on_and_solves_its_equilibrium_once(links, trips):
    keys = {"network": links, "demand": trips, "days": 5}
    first, second = Inline(2), Inline(6)
    with pytest.raises(ConnectionError):
        wardrop.sweep(keys, VARY, first, out="out")
    resumed = wardrop.sweep(keys, VARY, second, out="out")
    assert resumed.sweep.equals(wardrop.sweep(keys, VARY).sweep)
    assert Path("out/sweep.csv").exists()
    # Runs that share a solution report the same time for it.
    seconds = [json.loads(run)["summary"]["seconds"]["equilibrium"] for run in second.runs]
    assert (len(seconds), len(set(seconds))) == (4, 1)
    assert wardrop.sweep(keys, VARY, out="out").summary["sweep"]["reused"] == 6


@pytest.mark.parametrize("vary", [{}, {"seed": []}, {"seed": 3}, {"control.policy": "scale"}])
def test_a_sweep_needs_lists_of_values(vary, scenarios):
    with pytest.raises(ValueError, match=r"vary|list of values"):
        wardrop.sweep(scenarios / "braess.toml", vary)
