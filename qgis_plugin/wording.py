"""Say in the words of QGIS what the engine says in those of the command line."""

import re
from html import escape
from itertools import groupby

from .toolbox import MAIN, TOOLS, Declared, label_of

TITLES = {tool["name"]: tool["title"] for tool in TOOLS}
PHRASES = {"any job": "any tool", "pretrained extra": 'part "pretrained" of "Install engine"'}


def in_dialog_words(text: str, options: list[Declared]) -> str:
    """Name tools for commands, and for flags the parameters among `options` or the main tool's."""
    named = {option["flag"]: option for option in [*MAIN["options"], *options]}
    text = re.sub(r"(--[a-z-]+), for example \1 ", r"\1, for example to ", text)
    text = re.sub(r"`geoload (\w+)[^`]*`", lambda command: _tool(*command.group(0, 1)), text)
    text = re.sub(r"\b([Pp])ass (?=--)", lambda m: "Set " if m[1] == "P" else "set ", text)
    return re.sub(
        r"--[a-z][a-z-]*", lambda m: _reference(named[m[0]]) if m[0] in named else m[0], text
    )


def _tool(command: str, name: str) -> str:
    return f'"{TITLES[name]}"' if name in TITLES else command


def _reference(option: Declared) -> str:
    if not option["hidden"]:
        return f'"{label_of(option)}"'
    dialog = f', or in the dialog of "{title}"' if (title := _shown_in(option)) else ""
    return f'"{label_of(option)}" ({option["name"].upper()} in scripts{dialog})'


def _shown_in(option: Declared) -> str:
    """Name the single step whose dialog has an option that the main one hides."""
    for tool in TOOLS:
        names = [one["name"] for one in tool["options"] if not one["hidden"]]
        if tool["group"] == "steps" and option["name"] in names:
            return tool["title"]
    return ""


def for_the_dialog(options: list[Declared]) -> list[Declared]:
    """Reword labels and help. A layer has fields, where a file has columns."""
    reworded = []
    for option in options:
        label, text = label_of(option), in_dialog_words(option["help"], options)
        for phrase, words in PHRASES.items():
            text = text.replace(phrase, words)
        if option["column_of"]:
            label, text = _of_fields(label), _of_fields(text)
        elif option["many"] and option["kind"] == "text" and "commas" not in text:
            text += " Put a semicolon between several."
        reworded.append(option | {"label": label, "help": text})
    return reworded


def _of_fields(text: str) -> str:
    return text.replace("column", "field").replace("Column", "Field")


def help_page(tool: Declared, options: list[Declared]) -> str:
    """Write the dialog's side panel: what the tool does and gives, and its parameters by topic."""
    gives = ", ".join(output["label"] for output in tool["outputs"] if output["by_default"])
    lines = [escape(tool["help"]), f"<b>It gives</b>: {escape(gives)}."]
    shown = (option for option in options if not option["hidden"])
    for topic, group in groupby(shown, lambda option: option["advanced"] and option["topic"]):
        lines.append(f"<h3>{escape(f'Advanced: {topic}' if topic else 'Parameters')}</h3>")
        lines += [f"<b>{escape(label_of(one))}</b>: {escape(one['help'])}" for one in group]
    hidden = sorted((option for option in options if option["hidden"]), key=_shown_in, reverse=True)
    for title, group in groupby(hidden, _shown_in):
        heading = f'In scripts, and in "{title}"' if title else "In scripts only"
        names = (f"{label_of(one)} ({one['name'].upper()})" for one in group)
        lines += [f"<h3>{escape(heading)}</h3>", escape("; ".join(names))]
    return "\n".join(lines)
