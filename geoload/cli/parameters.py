"""Turn declared options into the parameters of a typer command."""

import inspect
from collections.abc import Callable
from itertools import starmap
from typing import Annotated, Any

import typer

from geoload.cli.headings import Groups
from geoload.jobs.options import Option

TYPES = {"integer": int, "number": float, "flag": bool}
PLACEHOLDERS = {"points": "LAYER", "layer": "LAYER", "folder": "DIR", "file": "FILE", "crs": "CRS"}


def with_options(function: Callable[..., None], groups: Groups) -> Callable[..., None]:
    """Wrap `function`, which takes keywords, in the signature from which typer builds a command."""
    headings = {option: heading for heading, options in groups.items() for option in options}
    either_way = [option for option in headings if option.also_argument]

    def command(**given: Any) -> None:
        for option in either_way:
            values = {given.pop(f"{option.name}_argument"), given[option.name]} - {None}
            if len(values) != 1:
                raise typer.BadParameter(
                    f"Give it once: as the argument, or as {option.flag}.",
                    param_hint=PLACEHOLDERS[option.kind],
                )
            given[option.name] = values.pop()
        function(**given)

    signature = inspect.Signature(
        [*map(_argument, either_way), *starmap(_parameter, headings.items())]
    )
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
    return command


def _argument(option: Option) -> inspect.Parameter:
    declared = typer.Argument(
        help=f"The same as {option.flag}.", metavar=PLACEHOLDERS[option.kind], show_default=False
    )
    return inspect.Parameter(
        f"{option.name}_argument",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[str | None, declared],
    )


def _parameter(option: Option, heading: str) -> inspect.Parameter:
    required = option.required and not option.also_argument
    kind: Any = TYPES.get(option.kind, str)
    kind = list[kind] if option.many else kind
    declared = (
        typer.Argument(help=option.help, metavar="READINGS", show_default=False)
        if option.name == "readings"
        else _flag(option, heading)
    )
    # Every default is None here, so that a preset can tell what the user has set.
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if required else None,
        annotation=Annotated[kind if required else kind | None, declared],
    )


def _flag(option: Option, heading: str) -> Any:
    undoable = option.kind == "flag" and option.paper
    shown = option.kind != "flag" and option.default not in (None, ())
    sentences = [
        option.help,
        f"One of: {', '.join(option.choices)}." if option.choices else "",
        "May be repeated." if option.many else "",
        f"Default: {option.default}." if shown else "",
    ]
    return typer.Option(
        f"{option.flag}/--no-{option.flag[2:]}" if undoable else option.flag,
        help=" ".join(filter(None, sentences)),
        metavar="LAYER_OR_COLUMN"
        if option.kind == "layer" and option.column_of
        else PLACEHOLDERS.get(option.kind),
        rich_help_panel=heading,
        show_default=False,
    )
