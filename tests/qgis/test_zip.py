"""The zip as users get it, unpacked into an empty profile and run by `qgis_process`."""

import ast
import configparser
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from qgis.core import QgsVectorLayer

BASE = Path(os.environ["GEOLOAD_PYTHON"]).resolve()
PUBLISHER = {key: f"The {key}, 100%" for key in ("author", "email", "repository", "tracker")}


@pytest.fixture(scope="module")
def archive(tmp_path_factory, in_engine):
    details = [f"--{key}={value}" for key, value in PUBLISHER.items()]
    path = in_engine(
        "scripts/package_plugin.py", "--out", tmp_path_factory.mktemp("dist"), *details
    )
    with zipfile.ZipFile(path.strip()) as opened:
        yield opened


@pytest.fixture
def qgis_process(archive, tmp_path):
    profile = tmp_path / "perfil do João"
    archive.extractall(profile / "profiles/default/python/plugins")
    own = {name: value for name, value in os.environ.items() if name != "GEOLOAD_PYTHON"}
    own.update(
        QT_QPA_PLATFORM="offscreen", PROJ_NETWORK="OFF", QGIS_CUSTOM_CONFIG_PATH=str(profile)
    )

    def run(*arguments, succeeds=True):
        command = ["qgis_process", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=own, capture_output=True, text=True)
        said = done.stdout + done.stderr
        assert (done.returncode == 0) == succeeds, said
        assert "Traceback" not in said
        return said

    run("plugins", "enable", "geoload_qgis")
    return run


def zones_in(source):
    zones = QgsVectorLayer(str(source)).getFeatures()
    return {zone["zone"]: (zone["meters"], zone.geometry()) for zone in zones}


def test_the_zip_meets_the_rules_of_the_plugin_repository(archive):
    paths = [Path(name) for name in archive.namelist()]
    assert Path(archive.filename).stat().st_size < 25e6
    assert {path.parts[0] for path in paths} == {"geoload_qgis"}
    assert {"__init__.py", "LICENSE", "icon.svg", "constraints.txt"} <= {p.name for p in paths}
    assert not [p for p in paths if p.suffix in (".pyc", ".so", ".dll") or "__pycache__" in p.parts]
    parser = configparser.ConfigParser()
    parser.read_string(archive.read("geoload_qgis/metadata.txt").decode())
    general = parser["general"]
    assert {key: general[key] for key in PUBLISHER} == PUBLISHER
    assert "homepage" not in general
    assert (general["qgisMinimumVersion"], general["qgisMaximumVersion"]) == ("3.40", "4.99")
    assert "torch" in general["about"]
    assert f"geoload-{general['version']}-py3-none-any.whl" in {path.name for path in paths}


def test_the_plugin_imports_only_qgis_and_the_standard_library_and_uses_no_shell(archive):
    imported = set()
    for name in filter(lambda name: name.endswith(".py"), archive.namelist()):
        assert b"shell=True" not in archive.read(name)
        # QGIS 3.40 for macOS has Python 3.9.
        for node in ast.walk(ast.parse(archive.read(name), feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    outside = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    assert outside == {"qgis", "processing"}


def test_a_new_user_installs_the_engine_and_gets_the_zones_of_the_command_line(
    application, qgis_process, in_engine, town, tmp_path
):
    readings, meters, rivers = (
        town / name for name in ("readings.csv", "meters.gpkg", "river.gpkg")
    )
    zones = [
        *("run", "geoload:zones", "--", f"READINGS={readings}"),
        *(f"METERS={meters}", f"BARRIERS={rivers}", f"ZONES={tmp_path / 'zonas é.shp'}"),
    ]
    assert "The engine is not installed" in qgis_process(*zones, succeeds=False)

    # PYTORCH_ORG=false keeps the test to pip's own index.
    install = ["run", "geoload:install_engine", "--", f"PYTHON={BASE}", "PYTORCH_ORG=false"]
    assert "The engine is ready" in qgis_process(*install)
    qgis_process(*zones)
    qgis_process("run", "geoload:install_engine", "--", "ACTION=1")
    assert not list(tmp_path.rglob("pyvenv.cfg"))

    in_engine(
        *("-m", "geoload", "zones", readings),
        *("--meters", meters, "--barrier", rivers, "--out", tmp_path / "cli", "--format", "shp"),
    )
    found = zones_in(tmp_path / "zonas é.shp")
    expected = zones_in(next((tmp_path / "cli").rglob("zones.shp")))
    assert len(expected) > 1
    assert found.keys() == expected.keys()
    for zone, (count, shape) in expected.items():
        assert found[zone][0] == count
        assert found[zone][1].symDifference(shape).area() <= 1e-9 * shape.area()
