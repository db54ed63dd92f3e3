import threading
import time
from functools import partial

import pandas as pd
import pytest

from geoload.core import progress, threads
from geoload.io.results.files import Parts, write_file


def side_by_side(work, interrupt):
    def items():
        yield from range(2)
        interrupt()

    [*threads.in_threads(work, items())]


def beside(work, interrupt):
    with threads.meanwhile(work, range(2)):
        interrupt()


@pytest.mark.parametrize("run", [side_by_side, beside])
def test_ctrl_c_does_not_wait_for_the_other_threads_to_finish(run, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    started, finished = threading.Event(), []

    def work(item):
        for _ in progress.track(range(1000), "Working"):
            started.set()
            time.sleep(0.01)
        finished.append(item)

    def interrupt():
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(work, interrupt)
    assert not finished


def test_ctrl_c_does_not_wait_for_a_large_parquet_file(monkeypatch, tmp_path):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    started, made = threading.Event(), []

    def parts():
        for part in range(1000):
            made.append(part)
            started.set()
            time.sleep(0.01)
            yield pd.DataFrame({"kw": [1.0]})

    def save():
        with threads.meanwhile(partial(write_file, Parts(parts)), [tmp_path / "a.parquet"]):
            started.wait()
            time.sleep(0.1)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save()
    assert len(made) < 1000
