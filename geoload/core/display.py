"""How an object shows itself at the prompt and in a notebook."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 16


class Displayed:
    """Prints a headline and a few labelled rows, as text and as HTML.

    A class derives from this and defines `_overview`, from figures that it has at hand. A
    dataclass needs `repr=False`. Its `plot(self, ax=None)` draws on `shown_axes(ax)`.

    >>> class Street(Displayed):
    ...     def _overview(self):
    ...         return "2 homes", {"peak": "3.1 kW", "district": "Old town", "notes": None}
    >>> Street()
    Street: 2 homes
      peak      3.1 kW
      district  Old town
    """

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        """Return the headline, and each row's text by its label. Empty rows are passed over."""
        raise NotImplementedError

    def _shown(self) -> tuple[str, list[tuple[str, str]]]:
        headline, every = self._overview()
        rows = [(label, text) for label, text in every.items() if text]
        if len(rows) > MOST_ROWS:
            rows[MOST_ROWS - 1 :] = [("...", f"and {len(rows) - MOST_ROWS + 1} more")]
        return f"{type(self).__name__}: {headline}", rows

    def __repr__(self) -> str:
        headline, rows = self._shown()
        width = max((len(label) for label, _ in rows), default=0)
        return "\n".join([headline, *(f"  {label:{width}}  {text}" for label, text in rows)])

    def _repr_html_(self) -> str:
        headline, rows = self._shown()
        row = '<tr><th style="text-align: left">{}</th><td style="text-align: left">{}</td></tr>'
        body = "".join(row.format(*map(escape, cells)) for cells in rows)
        return f"<p><b>{escape(headline)}</b></p><table>{body}</table>"


def shown_axes(ax: Axes | None, height: float = 3.5) -> Axes:
    """Return `ax`, or new axes `height` inches high that a notebook and `pyplot.show` display."""
    from matplotlib import pyplot  # It takes half a second, and a report does without it.

    return ax or pyplot.subplots(figsize=(10, height), layout="constrained")[1]
