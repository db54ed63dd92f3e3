"""One self-contained HTML page: findings first, then sections of text, tables and pictures."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import geoload
from geoload.report.tables import MOST_ROWS, Table


@dataclass(frozen=True, eq=False)
class Picture:
    figure: Figure
    caption: str

    def shown(self) -> Axes:
        """Hand the figure to pyplot, so that a notebook displays it, and return its first axes."""
        from matplotlib import pyplot

        return pyplot.figure(FigureClass=lambda **_: self.figure).axes[0]  # type: ignore[arg-type]

    def data_url(self) -> str:
        png = io.BytesIO()
        self.figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
        return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    parts: Sequence[str | Table | Picture | None]
    """Paragraphs, tables and pictures, in order. None and empty text are passed over."""


def render(title: str, findings: Sequence[str], sections: Sequence[Section]) -> str:
    """Return the page. All text is escaped, and the page may request nothing from a network."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("geoload.report", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=title,
        findings=findings,
        sections=sections,
        most_rows=MOST_ROWS,
        version=geoload.__version__,
    )
