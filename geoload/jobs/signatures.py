"""Give a job's Python function the parameters that its settings declare.

Editors and mypy read them from the settings' class, and `help` from the function.
"""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from textwrap import fill
from typing import Any, Concatenate, ParamSpec, TypeVar

from geoload.core.threads import blas_on_one_thread
from geoload.core.workers import either, on_cluster
from geoload.jobs.options import Option, Settings

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S", bound=Settings)


def takes(settings: Callable[P, S]) -> Callable[[Callable[[S], R]], Callable[P, R]]:
    """Let a function of some settings be called with their fields, which are then checked."""
    declared: Any = settings

    def decorate(function: Callable[[S], R]) -> Callable[P, R]:
        @wraps(function)
        def call(*args: P.args, **options: P.kwargs) -> R:
            given = inspect.signature(declared).bind(*args, **options).arguments
            cluster = either(given.pop("client", None), given.pop("scheduler", None))
            with on_cluster(cluster), blas_on_one_thread():
                return function(declared.of(**given))

        return _described(call, declared, [])

    return decorate


def method_takes(
    settings: Callable[P, Settings],
) -> Callable[[Callable[..., R]], Callable[Concatenate[Any, P], R]]:
    """Show the fields of some settings as the parameters of a method that passes them on."""
    own = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)]
    return lambda method: _described(method, settings, own)


def extends(source: Callable[P, Any]) -> Callable[[Callable[..., R]], Callable[P, R]]:
    """Show the parameters and the docstring of `source` for a function that passes them on."""

    def decorate(function: Any) -> Callable[P, R]:
        returned = function.__annotations__["return"]
        function.__signature__ = inspect.signature(source).replace(return_annotation=returned)
        function.__doc__ = source.__doc__
        return function

    return decorate


def _described(function: Any, settings: Any, first: list[inspect.Parameter]) -> Any:
    parameters = inspect.signature(settings).parameters
    returned = function.__annotations__["return"]
    function.__signature__ = inspect.Signature(
        [*first, *parameters.values()], return_annotation=returned
    )
    function.__annotations__ = {name: one.annotation for name, one in parameters.items()}
    function.__annotations__["return"] = returned
    lines = "".join(map(_entry, settings.options()))
    lines += "client\n    A `distributed.Client`, in place of `scheduler`.\n" * (
        "client" in parameters
    )
    text, section = inspect.getdoc(function) or "", f"Parameters\n----------\n{lines}"
    function.__doc__ = re.sub(r"\n\n(?=\w+\n---)|\Z", lambda _: f"\n\n{section}\n", text, count=1)
    return function


def _entry(option: Option) -> str:
    choices = f" One of {', '.join(map(repr, option.choices))}." if option.choices else ""
    paper = "" if option.paper is None else f' With preset="paper": {option.paper!r}.'
    text = fill(option.help + choices + paper, 88, initial_indent="    ", subsequent_indent="    ")
    return f"{option.name}\n{text}\n"
