"""Where torch works, and work that gives the same result every time."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from geoload.core.errors import InputError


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
    """Seed torch on the CPU and on `device` for the enclosed work, and restore it afterwards.

    The work runs on one thread: threads would change the order of sums, and networks this small
    gain little from them. A GPU repeats its own results, which differ from those of a CPU.
    """
    gpus = [device] if device and device.type != "cpu" else []
    threads = torch.get_num_threads()
    with (
        torch.random.fork_rng(gpus, device_type=gpus[0].type if gpus else "cuda"),
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
        torch.enable_grad(),
    ):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.get_device_module(gpu).manual_seed(seed)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
