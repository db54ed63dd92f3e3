"""How an option is declared. The command line and the QGIS toolbox are built from this."""

import math
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Literal, Self

from geoload.core.errors import InputError

Kind = Literal[
    "text", "integer", "number", "flag", "choice", "crs", "file", "points", "layer", "folder"
]


@dataclass(frozen=True)
class Option:
    """One setting of a workflow, as its users see it."""

    name: str
    kind: Kind
    help: str
    default: Any = None
    required: bool = False
    many: bool = False
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    advanced: bool = False
    paper: Any = None
    """Its value under `--preset paper`, where that differs."""
    spelling: str = ""
    """Its name on the command line, where that differs."""
    label: str = ""
    """Its name in QGIS, where the plain name would not do."""
    column_of: str = ""
    """The option whose layer has the column that this one names."""
    also_argument: bool = False
    """Whether the command line also takes this required option's value without its flag."""
    or_file: bool = False
    """Whether this text may also be the name of a file."""

    @property
    def flag(self) -> str:
        return "--" + (self.spelling or self.name).replace("_", "-")

    @property
    def is_input(self) -> bool:
        return self.or_file or self.kind in ("file", "points", "layer", "folder")

    @property
    def place(self) -> tuple[bool, bool, bool]:
        """Sorts required options first, then other inputs, and advanced options last."""
        return not self.required, self.advanced, not self.is_input

    def checked(self, value: Any) -> Any:
        """Return `value` in its usual spelling, or raise an InputError."""
        if self.many:
            return tuple(value) if isinstance(value, list | tuple) else (value,)
        if self.choices:
            for choice in self.choices:
                if choice.casefold() == str(value).casefold():
                    return choice
            raise InputError(f'{self.flag} is "{value}". Use one of {", ".join(self.choices)}.')
        if self.kind in ("integer", "number"):
            lowest = -math.inf if self.minimum is None else self.minimum
            highest = self.maximum or 1e12
            if not lowest <= value <= highest or (self.kind == "integer" and value % 1):
                wanted = "whole number" if self.kind == "integer" else "number"
                limits = f"from {lowest:g}" + (f" to {highest:,.0f}" if self.maximum else " up")
                raise InputError(f"{self.flag} is {value}. Give a {wanted} {limits}.")
            return int(value) if self.kind == "integer" else float(value)
        return value


def option(kind: Kind, help: str, default: Any = None, **more: Any) -> Any:
    """Declare a field of a `Settings` class. `more` takes the other attributes of `Option`."""
    declared = {"kind": kind, "help": help, "default": default, **more}
    return field(default=MISSING if more.get("required") else default, metadata=declared)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The base of every workflow's settings."""

    @classmethod
    def options(cls) -> list[Option]:
        """List the options in the order in which users meet them."""
        declared = (Option(name=item.name, **item.metadata) for item in fields(cls))
        return sorted(declared, key=lambda option: option.place)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Check the given values. A preset fills in those that are left out or None."""
        options = {option.name: option for option in cls.options()}
        if unknown := given.keys() - options.keys():
            raise TypeError(f"Unknown option {min(unknown)}. There are: {', '.join(options)}.")
        values = {
            name: options[name].checked(value) for name, value in given.items() if value is not None
        }
        if values.get("preset") == "paper":
            values = {o.name: o.paper for o in options.values() if o.paper is not None} | values
        return cls(**values)

    def part(self, group: type["Settings"]) -> dict[str, Any]:
        """Return the values of the options that `group` declares."""
        return {option.name: getattr(self, option.name) for option in group.options()}
