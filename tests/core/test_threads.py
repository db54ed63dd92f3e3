import threading
import time

import pytest

from geoload.core import progress, threads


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
