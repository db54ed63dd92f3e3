"""A picture in a file of its own."""

from pathlib import Path

from matplotlib.figure import Figure

from geoload.core.errors import InputError


def check_png(name: str | Path) -> None:
    """Refuse a name before the work is done. Any but a PNG's might be that of the user's data."""
    if Path(name).suffix.lower() != ".png":
        raise InputError(f'--plot "{name}" is no PNG file. Give a name such as coverage.png.')
    if not Path(name).expanduser().parent.is_dir():
        raise InputError(f'The folder of --plot "{name}" does not exist. Check the path.')


def write_png(figure: Figure, name: str | Path) -> None:
    try:
        figure.savefig(Path(name).expanduser(), format="png", dpi=150, metadata={"Software": None})
    except OSError as error:
        raise InputError(
            f"{name} could not be written: {error.strerror or error}. Choose another --plot."
        ) from error
