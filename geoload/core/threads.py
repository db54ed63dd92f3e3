"""Work on every core. Results come back in order, so the number of threads changes no value."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa
from threadpoolctl import threadpool_limits

from geoload.core import progress

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 8
"""Each holds a block's arrays, and beyond this many they mostly wait for Python's lock."""

_NAME = "geoload-worker"


def thread_count() -> int:
    """Return the cores that this process may use, or OMP_NUM_THREADS. A worker has only itself."""
    is_worker = threading.current_thread().name.startswith(_NAME)
    return 1 if is_worker else min(pa.cpu_count(), MOST_THREADS)


def blas_on_one_thread() -> AbstractContextManager[object]:
    """The cores have blocks to work on, and BLAS's own threads would only spin beside them."""
    return threadpool_limits(1, "blas")


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Do as `map` does. The caller's thread draws the items, a few ahead of the results.

    >>> [*in_threads(abs, [-1, 2, -3])]
    [1, 2, 3]
    """
    threads, items = thread_count(), iter(items)
    first = [*islice(items, 2 if threads > 1 else 0)]
    if len(first) < 2:
        yield from map(function, chain(first, items))
        return
    with _pool(function, threads, _NAME) as submit:
        running = deque(submit(first.pop(0)) for _ in range(2))
        for item in items:
            running.append(submit(item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def _pool(
    function: Callable[[T], R], threads: int, name: str
) -> Iterator[Callable[[T], Future[R]]]:
    """Once the caller has left, as after Ctrl-C, a call ends where it next reports progress."""
    pool, left = ThreadPoolExecutor(threads, name), threading.Event()

    def check(label: str, share: float) -> None:
        if left.is_set():
            raise CancelledError

    def call(item: T) -> R:
        with progress.listen(check):
            return function(item)

    try:
        yield lambda item: pool.submit(call, item)
    finally:
        left.set()
        pool.shutdown(cancel_futures=True)


def tracked(function: Callable[[T], R], items: Collection[T], label: str) -> Iterator[R]:
    """Work `in_threads`, and show `label` as progress."""
    return progress.track(in_threads(function, items), label, len(items))


@contextmanager
def meanwhile(function: Callable[[T], object], items: Iterable[T]) -> Iterator[None]:
    """Call a function on each item beside the enclosed work, or after it on one core."""
    if thread_count() < 2:
        yield
        for item in items:
            function(item)
        return
    with _pool(function, thread_count(), "geoload-meanwhile") as submit:
        running = [*map(submit, items)]
        yield
        for one in running:
            one.result()


def ahead(items: Iterator[T]) -> Iterator[T]:
    """Yield `items`, while another thread makes the next one."""
    return _ahead(items) if thread_count() > 1 else items


def _ahead(items: Iterator[T]) -> Iterator[T]:
    with ThreadPoolExecutor(1, _NAME) as pool:
        try:
            coming = pool.submit(list, islice(items, 1))
            while made := coming.result():
                coming = pool.submit(list, islice(items, 1))
                yield made.pop()
        finally:  # SQLite lets only the thread that opened a file close it.
            pool.submit(getattr(items, "close", list))
