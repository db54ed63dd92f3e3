"""The tools as the engine declares them. `make docs` writes tools.json from the workflows."""

import json
from pathlib import Path
from typing import Any

Declared = dict[str, Any]

_TOOLBOX = json.loads(Path(__file__).with_name("tools.json").read_bytes())


def _options_of(tool: Declared) -> list[Declared]:
    """List the plain options, and then the advanced ones by topic."""
    plain = tool["plain"]
    options = {
        option["name"]: option
        | {"topic": topic, "advanced": option["name"] not in plain}
        | ({"hidden": True} if option["name"] in tool["hidden"] else {})
        for topic, keys in tool["topics"].items()
        for option in map(_TOOLBOX["options"].get, keys)
    }
    return [*map(options.pop, plain), *options.values()]


VERSION: str = _TOOLBOX["version"]
TOOLS: list[Declared] = [tool | {"options": _options_of(tool)} for tool in _TOOLBOX["tools"]]
MAIN = next(tool for tool in TOOLS if tool["name"] == "run")


def label_of(option: Declared) -> str:
    return option["label"] or option["name"].replace("_", " ").capitalize()
