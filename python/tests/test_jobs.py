"""Jobs from Python, beside the same jobs from the command."""

import html
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import wardrop

needs_data = pytest.mark.skipif("WARDROP_DATA" not in os.environ, reason="needs WARDROP_DATA")


@pytest.mark.parametrize(
    "name",
    [
        "braess.toml",
        "learning/oscillation.toml",
        "vehicles/bottleneck.toml",
        "players/crowds.toml",
        pytest.param("public/sioux_falls_learning.toml", marks=needs_data),
    ],
)
def test_a_run_equals_the_commands(name, scenarios, command, assert_written):
    assert command("run", scenarios / name, "--set=seed=5", "--out=theirs").returncode == 0
    results = wardrop.run(scenarios / name, {"seed": 5})
    assert_written(results, "theirs")
    results.save("ours")
    assert sorted(os.listdir("ours")) == sorted(os.listdir("theirs"))
    for file in [*Path("theirs").glob("*.csv"), Path("theirs/scenario.toml")]:
        assert Path("ours", file.name).read_bytes() == file.read_bytes()


@needs_data
def test_an_optimum_equals_the_commands(command, assert_written):
    command(
        "equilibrium", "sioux-falls", "--objective=system", "--demand-scale=1.1", "--out=theirs"
    )
    assert_written(
        wardrop.equilibrium("sioux-falls", objective="system", demand_scale=1.1), "theirs"
    )


def test_a_dict_equals_its_file(scenarios):
    keys = {"network": {"path": scenarios / "../networks/braess.toml"}, "control": {"share": 0.5}}
    results = wardrop.run(keys)
    assert results.days.equals(wardrop.run(scenarios / "braess.toml").days)
    assert results.summary["control"]["gap_closed_settled"] == pytest.approx(0.75, abs=1e-3)


@pytest.mark.parametrize(("key", "value"), [("control.share", 1.5), ("control.polcy", "scale")])
def test_errors_are_the_commands(key, value, scenarios, command):
    with pytest.raises(ValueError, match=key) as raised:
        wardrop.run(scenarios / "braess.toml", {key: value})
    printed = command("run", scenarios / "braess.toml", f"--set={key}={value}").stderr
    assert printed == f"error: {raised.value}\n"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"dayz": 3}, "unknown key `dayz`; did you mean `days`"),
        ({"control": {"share": float("nan")}}, "control.share: .* NaN"),
        ({"days": object()}, "TOML cannot hold"),
    ],
)
def test_a_bad_dict_names_its_key(keys, cause, links, trips):
    with pytest.raises(ValueError, match=cause):
        wardrop.run({"network": links, "demand": trips, **keys})


def test_a_missed_gap_warns(scenarios):
    with pytest.warns(wardrop.ResultWarning) as warned:
        results = wardrop.equilibrium(scenarios / "../networks/city_net.tntp", max_rounds=1)
    assert any("gap" in str(warning.message) for warning in warned)
    assert not results.summary["converged"]


def test_foreign_files_are_never_overwritten(scenarios):
    results = wardrop.run(scenarios / "pigou.toml")
    Path("links.csv").write_text("mine")
    (scenarios / "pigou.toml").write_text("mine")
    for write in [lambda: results.save("."), wardrop.examples]:
        with pytest.raises(ValueError, match="will not be overwritten"):
            write()
    assert Path("links.csv").read_text() == (scenarios / "pigou.toml").read_text() == "mine"
    assert not Path("summary.json").exists()


def test_a_notebook_is_shown_the_report(scenarios):
    results = wardrop.run(scenarios / "pigou.toml")
    assert "On the roads" in results.report()
    assert html.escape(results.report()) in results._repr_html_()


@pytest.mark.parametrize("job", [wardrop.run, lambda keys: wardrop.sweep(keys, {"seed": [1, 2]})])
def test_ctrl_c_stops_a_long_job(job, scenarios):
    keys = {"network": scenarios / "../networks/braess.toml", "days": 100_000, "replications": 100}
    # A shell's background jobs ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread can only run if the job has released the GIL.
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    began = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        job(keys)
    assert time.perf_counter() - began < 2

    def is_idle():
        used = time.process_time()
        time.sleep(0.2)
        return time.process_time() - used < 0.01

    assert any(is_idle() for _ in range(25))


def test_the_installed_command_does_the_main_job():
    installed = Path(sys.executable).with_name("wardrop")
    subprocess.run([installed, "examples"], check=True)
    subprocess.run([installed, "run", "wardrop-examples/scenarios/braess.toml"], check=True)
    assert Path("results/braess/report.html").exists()
    assert subprocess.run([installed, "run", "absent.toml"]).returncode == 1


def test_the_example_draws_its_plot(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    table = runpy.run_path(Path(__file__).parents[2] / "examples/benefit_by_share.py")["table"]
    assert table.gap_closed.max() > 0.9
    assert Path("benefit_by_share.png").stat().st_size > 0
