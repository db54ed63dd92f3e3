"""A real Dask cluster on loopback, with two worker processes. All data is synthetic."""

import gc
import os
import pickle
import signal
import socket
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

import geoload as gl
from geoload.cli.app import app
from geoload.core import blocks, progress, workers
from geoload.core.workers import on_cluster
from tests.builders import town


def local_cluster(n_workers):
    return LocalCluster(
        n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def small_blocks_on_disk(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 28 * 24 * 10)
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 0)


def numbered(meters=80):
    """Each meter draws as many kW as its number."""
    times = pd.date_range("2024-01-01", periods=28 * 24, freq="h")
    kw = np.tile(np.arange(meters), (len(times), 1))
    return gl.Readings.from_frame(pd.DataFrame(kw, times, [f"{n:03}" for n in range(meters)]))


def test_even_a_single_block_runs_on_a_worker_and_only_within_the_context(client):
    readings = numbered()
    with on_cluster(client):
        (process,) = readings.map(lambda _: os.getpid(), "")
    assert process in client.run(os.getpid).values()
    assert list(readings.map(lambda _: os.getpid(), "")) == [os.getpid()]


def test_blocks_come_back_in_order_and_few_are_under_way(client, small_blocks_on_disk, tmp_path):
    def first_kw(block):
        (tmp_path / block.columns[0]).touch()
        return block.iloc[0, 0]

    with on_cluster(client):
        results = numbered().map(first_kw, "")
        assert next(results) == 0
        time.sleep(0.3)
        assert len(list(tmp_path.iterdir())) <= 4
        assert list(results) == [10, 20, 30, 40, 50, 60, 70]


def test_a_function_travels_without_the_readings_that_it_refers_to():
    readings = numbered(1000)
    packed = workers._packed(lambda: (readings.end, len(readings.meter_ids)), views=False)
    assert len(packed) < readings.to_frame().to_numpy().nbytes / 20
    assert pickle.loads(packed)() == (pd.Timestamp("2024-01-29"), 1000)


def test_every_worker_gets_a_function_that_refers_to_readings(client, small_blocks_on_disk):
    readings = numbered(160)

    def slowly(_):
        time.sleep(0.1)
        return os.getpid(), len(readings.meter_ids)

    with on_cluster(client):
        found = set(readings.map(slowly, ""))
    assert found == {(process, 160) for process in client.run(os.getpid).values()}


def test_a_block_travels_as_its_path_and_a_worker_leaves_the_file(small_blocks_on_disk):
    block = numbered().parts[1]
    packed = workers._packed(block, views=True)
    assert len(packed) < block.load().to_numpy().nbytes / 2
    pickle.loads(packed).load()
    gc.collect()
    assert block.load().iloc[0, 0] == 10


def test_a_worker_that_cannot_see_the_files_says_so(
    client, small_blocks_on_disk, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    readings = numbered()
    next(tmp_path.glob("geoload-*")).rename(tmp_path / "elsewhere")
    with on_cluster(client), pytest.raises(gl.InputError, match=r"worker cannot reach.*TMPDIR"):
        list(readings.map(len, ""))


def test_bad_input_on_a_worker_keeps_its_message(client):
    def refuse(_):
        raise gl.InputError("Pass --unit.")

    with on_cluster(client), pytest.raises(gl.InputError, match="Pass --unit"):
        list(numbered().map(refuse, ""))


def test_workers_of_another_version_are_refused(client, monkeypatch):
    found = client.get_versions(packages=["geoload"])
    max(found["workers"].items())[1]["packages"]["geoload"] = "0.0.1"
    monkeypatch.setattr(client, "get_versions", lambda **_: found)
    with pytest.raises(gl.InputError, match=r"has geoload 0\.0\.1, but"), on_cluster(client):
        pass


def test_types_zones_and_forecast_are_the_local_ones_though_a_worker_is_killed(
    client, small_blocks_on_disk
):
    options = {"k": 2, "model": "median-days", "test_weeks": 0}
    local = gl.run(*town(), **options)
    victim = min(client.run(os.getpid).values())
    reports = []

    def kill_amid_the_typical_weeks(label, _):
        reports.append(label)
        if label == "Building typical weeks" and reports.count(label) == 4:
            os.kill(victim, signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    with progress.listen(kill_amid_the_typical_weeks):
        remote = gl.run(*town(), scheduler=client.scheduler.address, **options)
    assert victim not in client.run(os.getpid).values()
    zones, expected = remote.zone_study.zones, local.zone_study.zones
    assert zones.meters["zone"].value_counts().tolist() == [20] * 4
    pd.testing.assert_frame_equal(zones.meters, expected.meters, check_exact=True)
    pd.testing.assert_frame_equal(zones.zones, expected.zones, check_exact=True)
    pd.testing.assert_frame_equal(
        remote.forecast_study.forecast.meters,
        local.forecast_study.forecast.meters,
        check_exact=True,
    )


@pytest.mark.parametrize("listens", [False, True], ids=["closed", "silent"])
def test_a_scheduler_that_does_not_answer_ends_the_command_plainly(listens, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "ANSWER_SECONDS", 0.5)
    town()[0].to_csv(tmp_path / "readings.csv", index=False)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        given = [tmp_path / "readings.csv", "--out", tmp_path / "out", "--scheduler", address]
        done = CliRunner().invoke(app, ["forecast", *map(str, given)])
    assert done.exit_code == 2
    assert f'No Dask scheduler answered at "{address}"' in done.output
    assert not (tmp_path / "out").exists()


def test_a_cluster_without_workers_is_not_waited_for_forever(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 1)
    with local_cluster(0) as cluster, pytest.raises(gl.InputError, match="no worker"):
        gl.forecast_load(numbered(), scheduler=cluster.scheduler_address)
