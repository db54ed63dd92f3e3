import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgsMapCanvas

ROOT = Path(__file__).parents[2]
ENGINE = os.environ["GEOLOAD_PYTHON"]


def pytest_sessionfinish(session, exitstatus):
    session.config.status = int(exitstatus)


@pytest.hookimpl(tryfirst=True)
def pytest_unconfigure(config):
    """End at once. Python frees QGIS's objects in no set order at exit, which can crash."""
    sys.stdout.flush()
    os._exit(getattr(config, "status", 1))


@pytest.fixture(scope="session")
def application(tmp_path_factory, pytestconfig):
    """A QGIS without a window, with an empty profile and the plugin loaded."""
    profile = tmp_path_factory.mktemp("profile")
    os.environ.update(
        QT_QPA_PLATFORM="offscreen", PROJ_NETWORK="OFF", QGIS_CUSTOM_CONFIG_PATH=str(profile)
    )
    # Held to the end, since a widget that outlives the application crashes when it is freed.
    app = pytestconfig.qgis = QgsApplication([], True)
    app.initQgis()
    sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python/plugins")))
    from processing.core.Processing import Processing

    import qgis_plugin

    Processing.initialize()
    plugin = qgis_plugin.classFactory(None)
    plugin.initProcessing()
    yield app
    plugin.unload()


def _engines_environment():
    from qgis_plugin.child import FOREIGN

    return {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}


@pytest.fixture(scope="session")
def warm_engine(application):
    """Send the real engine's jobs to one process. The desktop and the zip start their own."""
    from qgis_plugin.child import run_child

    command = [ENGINE, "-I", "-X", "utf8", Path(__file__).with_name("warm_engine.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    server = subprocess.Popen(command, env=_engines_environment(), encoding="utf-8", **pipes)

    def run(command, feedback, on_line, *more, **named):
        if command[0] != ENGINE:
            return run_child(command, feedback, on_line, *more, **named)
        print(command[-1], file=server.stdin, flush=True)
        lines = []
        for line in filter(None, map(str.rstrip, server.stdout)):
            if line.startswith("status "):
                return int(line.split()[1]), lines
            lines.append(line)
            on_line(line)
        return server.wait(), lines

    with server, pytest.MonkeyPatch.context() as patch:
        patch.setattr("qgis_plugin.engine.run_child", run)
        yield


@pytest.fixture
def processing(warm_engine):
    import processing

    yield processing
    QgsProject.instance().clear()


@pytest.fixture
def select(processing):
    """Select the features that match, and return the panel."""
    from qgis_plugin.dock import Dock

    canvas = QgsMapCanvas()
    iface = SimpleNamespace(
        currentLayerChanged=canvas.currentLayerChanged,
        mapCanvas=lambda: canvas,
        activeLayer=canvas.currentLayer,
    )
    dock = Dock(iface)
    dock.setUserVisible = lambda visible: None  # It has no window to appear in.

    def choose(layer, expression):
        layer.selectByExpression(expression)
        dock.show_layer(layer)
        return dock

    yield choose
    dock.detach()


@pytest.fixture(scope="session")
def in_engine():
    """Run the engine's Python with these arguments, and return what it prints."""

    def run(*arguments):
        command = [ENGINE, *map(str, arguments)]
        return subprocess.check_output(command, cwd=ROOT, env=_engines_environment(), text=True)

    return run


@pytest.fixture(scope="session")
def town(tmp_path_factory, in_engine):
    """A folder with readings.csv, meters.gpkg and river.gpkg of `tests.builders.town`."""
    folder = tmp_path_factory.mktemp("São João da Foz")
    script = (
        "import sys; from tests.builders import town; readings, meters, river = town();"
        "readings.to_csv(sys.argv[1] + '/readings.csv', index=False);"
        "meters.to_file(sys.argv[1] + '/meters.gpkg'); river.to_file(sys.argv[1] + '/river.gpkg')"
    )
    in_engine("-c", script, folder)
    return folder


@pytest.fixture(scope="session")
def zoned(warm_engine, town, tmp_path_factory):
    """The outputs of "Load types and zones" for the town, without its river."""
    import processing

    folder = tmp_path_factory.mktemp("résultat 1")
    given = {"READINGS": str(town / "readings.csv"), "METERS": str(town / "meters.gpkg"), "K": 2}
    outputs = {"ZONES": "zones.shp", "TYPED_METERS": "meters.gpkg", "OUT": "out"}
    outputs = {name: str(folder / file) for name, file in outputs.items()}
    return processing.run("geoload:zones", given | outputs)
