"""Where torch works, and work that gives the same result every time."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from geoload.core.errors import InputError

_alone = threading.RLock()
"""All threads share torch's random numbers and its settings for a GPU."""

_counting = threading.Lock()
_threads_before: list[int] = []
"""An entry for each thread at `steady` work. A new one would take another's 1 for the usual."""


def torch_device(name: str) -> torch.device:
    """Return the device of this name. "auto" takes a GPU where there is one."""
    usable = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    present = [device for device, found in usable.items() if found]
    if name not in ("auto", *present):
        raise InputError(
            f'--device is "{name}", which torch does not find on this computer. '
            f"Pass {' or '.join(['auto', *present])}."
        )
    return torch.device(present[0] if name == "auto" else name)


@contextmanager
def repeatable(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Make the enclosed work `seeded` and `steady`."""
    with seeded(seed, device), steady(device):
        yield


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch on the CPU and on `device`, and restore it afterwards. Other threads wait."""
    gpus = [device] if device and device.type != "cpu" else []
    with _alone, torch.random.fork_rng(gpus, device_type=gpus[0].type if gpus else "cuda"):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.get_device_module(gpu).manual_seed(seed)
        yield


@contextmanager
def steady(device: torch.device | None = None) -> Iterator[None]:
    """Keep the order of sums. On a CPU, several threads may each do such work at once.

    Each works by itself, since networks this small gain little from help. A GPU repeats its own
    results, which differ from those of a CPU.
    """
    with ExitStack() as stack:
        if device and device.type != "cpu":
            stack.enter_context(_alone)
            stack.enter_context(
                torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
            )
        stack.enter_context(torch.enable_grad())
        with _counting:
            threads = torch.get_num_threads()
            _threads_before.append(_threads_before[0] if _threads_before else threads)
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with _counting:
                torch.set_num_threads(_threads_before.pop())
