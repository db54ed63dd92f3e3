"""Run the functions of blocks on this computer's cores, or on a Dask cluster."""

from __future__ import annotations

import asyncio
import io
import logging
import operator
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import pandas as pd

from geoload.core import progress
from geoload.core.blocks import Block
from geoload.core.errors import InputError
from geoload.core.threads import tracked

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")

ANSWER_SECONDS = 10.0
"""How long a scheduler may take to accept a connection."""

PATIENCE_SECONDS = 60.0
"""How long a connected scheduler may stay silent, or be without workers."""

MOST_IN_FLIGHT = 64
"""Blocks under way at once on the largest cluster. The scheduler holds those sent from memory."""

SAME_VERSION = ("geoload", "numpy", "pandas")

_client: ContextVar[Client | None] = ContextVar("geoload_client", default=None)


@contextmanager
def on_cluster(cluster: Client | str | None) -> Iterator[None]:
    """Send the enclosed work on blocks of meters to a Dask cluster.

    Parameters
    ----------
    cluster
        A `distributed.Client`, which stays open, or a scheduler's address. None changes nothing.
    """
    if not cluster:
        yield
        return
    with ExitStack() as stack:
        client = stack.enter_context(_connected(cluster)) if isinstance(cluster, str) else cluster
        with _plain_failures():
            _threads(client)
            _check_versions(client)
        stack.callback(_client.reset, _client.set(client))
        yield


def either(client: Client | None, scheduler: str | None) -> Client | str | None:
    """Return whichever of the two names a cluster."""
    if client and scheduler:
        raise InputError("Both client and scheduler name a cluster. Leave one of them out.")
    return client or scheduler


def map_blocks(
    function: Callable[[pd.DataFrame], T], blocks: Sequence[Block], label: str
) -> Iterator[T]:
    """Load each block and apply `function`, here or on the cluster, and yield in order."""
    if client := _client.get():
        return _map_on(client, function, blocks, label)
    return tracked(lambda block: function(block.lend()), blocks, label)


def _map_on(
    client: Client, function: Callable[[pd.DataFrame], T], blocks: Sequence[Block], label: str
) -> Iterator[T]:
    with _plain_failures():
        room = min(2 * _threads(client), MOST_IN_FLIGHT)
        # A task, unlike scattered data, is run again when its worker dies. Sent as bytes,
        # the work needs no geoload on the scheduler.
        work = _submit(client, pickle.loads, pickle.dumps(_Work(_packed(function, views=False))))
        futures = (_submit(client, operator.call, work, _packed(b, views=True)) for b in blocks)
        flying: deque[Future] = deque()
        try:
            for _ in progress.track(blocks, label):
                flying.extend(islice(futures, room - len(flying)))
                result = _result(client, flying[0])
                flying.popleft().release()
                yield result
        finally:
            for future in (*flying, work):
                future.release()


def _submit(client: Client, *call: Any) -> Future:
    import dask

    # Dask warns of tasks over 10 MB, and a block is meant to be larger.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        return client.submit(*call, pure=False)


def _result(client: Client, future: Future) -> Any:
    """Wait in short spells, so that Ctrl-C is heard and a dead cluster is noticed."""
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=1)
        if not future.done():
            _threads(client)
    return future.result()


class _Work:
    """A packed function, which a worker unpacks once and hands on to others as it came.

    If Dask failed to pack it again, the tasks that need it would wait forever.
    """

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    def __reduce__(self) -> tuple:
        return _Work, (self._packed,)

    @cached_property
    def _function(self) -> Callable[[pd.DataFrame], Any]:
        return pickle.loads(self._packed)

    def __call__(self, block: bytes) -> Any:
        return self._function(pickle.loads(block).lend())


def _packed(work: object, views: bool) -> bytes:
    """Pack work without reading any file. Without `views`, only the ids of its blocks travel."""
    import cloudpickle

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, Block):
                return Block, (value.meter_ids, value.view if views else _left_behind)
            return super().reducer_override(value)

    packed = io.BytesIO()
    Packer(packed).dump(work)
    return packed.getvalue()


def _left_behind() -> NoReturn:
    raise RuntimeError("On a cluster, a block's function can read no other block.")


def _connected(address: str) -> Client:
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask. In a clone, run: pip install ".[distributed]"')
    from distributed import Client

    class Impatient(Client):
        def start(self, **options: Any) -> None:
            # Dask's own timeout misses a port that accepts the call and then says nothing.
            try:
                super().start(callback_timeout=ANSWER_SECONDS + 1, **options)
            except BaseException:
                self.close()  # Left open, it would hold up Python's exit.
                raise

    logging.getLogger("distributed.client").addFilter(_worth_logging)
    progress.report("Connecting to the cluster")
    try:
        return Impatient(address, timeout=ANSWER_SECONDS, set_as_default=False)
    except OSError:
        raise InputError(
            f'No Dask scheduler answered at "{address}" within {ANSWER_SECONDS:g} seconds. '
            "Check the address that `dask scheduler` prints, or leave --scheduler out."
        ) from None
    except (ValueError, TypeError) as error:
        raise InputError(
            f'--scheduler is "{address}": {error}. Give an address such as tcp://127.0.0.1:8786.'
        ) from None


def _worth_logging(record: logging.LogRecord) -> bool:
    """Hide the traceback that Dask logs when a client is closed while it tries to reconnect."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


def _threads(client: Client) -> int:
    """Count the workers' threads. Wait a while if there are none, since workers restart."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        if client.status != "running" or client.scheduler is None:
            raise ConnectionError
        if threads := sum(client.nthreads(callback_timeout=PATIENCE_SECONDS).values()):
            return threads
        if time.monotonic() > deadline:
            raise InputError(
                f"The Dask cluster has had no worker for {PATIENCE_SECONDS:g} seconds. "
                "Start some with `dask worker`, or leave --scheduler out."
            )
        progress.report("Waiting for a Dask worker")
        time.sleep(0.2)


def _check_versions(client: Client) -> None:
    def versions(found: dict[str, Any]) -> dict[str, str | None]:
        packages = found["packages"]
        python = ".".join(packages["python"].split(".")[:2])
        return {"Python": python} | {name: packages.get(name) for name in SAME_VERSION}

    found = client.get_versions(packages=SAME_VERSION)
    assert isinstance(found, dict)
    here = versions(found["client"])
    for address, worker in found["workers"].items():
        for name, version in versions(worker).items():
            if version != here[name]:
                has = f"{name} {version}" if version else f"no {name}"
                raise InputError(
                    f"The Dask worker at {address} has {has}, but this computer has {name} "
                    f"{here[name]}. Install the same versions on both, and restart the worker."
                )


@contextmanager
def _plain_failures() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise InputError(
            "One block of meters ended several Dask workers in turn, most likely for lack of "
            "memory. Start them with --nthreads 1 and a higher --memory-limit."
        ) from None
    except (CancelledError, CommClosedError, ConnectionError, TimeoutError):
        raise InputError(
            "The Dask scheduler no longer answers. Start it again and repeat the run, "
            "or leave --scheduler out."
        ) from None
