"""The plugin's tests run in a real QGIS, which has a Python of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from geoload.cli.engine import toolbox
from tests.conftest import ROOT, skip_or_fail

QGIS = Path(os.environ.get("GEOLOAD_QGIS", Path.home() / ".cache/geoload/qgis"))


def test_the_plugins_tools_agree_with_the_workflows():
    assert (ROOT / "qgis_plugin/tools.json").read_text("utf-8") == toolbox(), "run `make docs`"


def test_in_qgis():
    if not ((QGIS / "bin/qgis_process").exists() and shutil.which("micromamba")):
        skip_or_fail(f"no QGIS in {QGIS}; `make qgis` installs one with micromamba")
    if not shutil.which("xvfb-run"):
        skip_or_fail("xvfb-run is absent, and the desktop test needs a screen")
    own = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    done = subprocess.run(
        ["micromamba", "run", "-p", QGIS, "python", "-m", "pytest", "-q"],
        cwd=ROOT / "tests/qgis",
        env=own | {"GEOLOAD_PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
