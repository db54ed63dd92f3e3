import json
import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
PLUGIN = "python/plugins/geoload"
SETTINGS = r"""
[PythonPlugins]
geoload=true
processing=true
[fonts]
downloadMissingFonts=false
[qgis]
checkVersion=false
[core]
httpsfeedqgisorg\disabled=true
"""


def on_the_desktop(folder, layers, parameters):
    """Run desktop.py in a QGIS with a screen and no network, and return what it saw."""
    settings = folder / "profiles/default/QGIS/QGIS3.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text(SETTINGS)
    plugin = shutil.copytree(HERE.parents[1] / "qgis_plugin", settings.parents[1] / PLUGIN)
    with (plugin / "metadata.txt").open("a") as metadata:
        metadata.write("version=0\n")  # QGIS loads no plugin without one.
    job = {"out": str(folder), "layers": layers, "parameters": parameters}
    headless = ("QT_QPA_PLATFORM", "QGIS_CUSTOM_CONFIG_PATH")
    own = {name: value for name, value in os.environ.items() if name not in headless}
    # The computer's time zone must not shift the forecast's hours.
    own |= {"DESKTOP_JOB": json.dumps(job), "PROJ_NETWORK": "OFF", "TZ": "Asia/Tokyo"}
    screen = ["unshare", "-n", "xvfb-run", "-a", "-s", "-screen 0 1600x2000x24"]
    qgis = ["timeout", "240", "qgis", "--nologo", "--noversioncheck", "--profiles-path", folder]
    subprocess.run(
        [*screen, *qgis, "--code", HERE / "desktop.py"],
        env=own,
        check=True,
    )
    return json.loads((folder / "seen.json").read_bytes())


def test_a_run_from_the_dialog_ends_in_a_map_that_explains_itself(town, tmp_path):
    meters, river = str(town / "meters.gpkg"), str(town / "river.gpkg")
    inputs = {"READINGS": [str(town / "readings.csv")], "METERS": meters, "BARRIERS": [river]}
    seen = on_the_desktop(tmp_path, [river, meters], inputs | {"K": 2, "MODEL": "median-days"})
    assert "error" not in seen, seen["error"]
    assert seen["finished"] == [True]
    assert seen["turns_while_running"] > 10
    assert seen["in_view"]
    assert seen["active"].startswith("Zones")
    assert seen["layers"][:3] == [
        ["Forecast per zone", False],
        ["Meters by type", True],
        ["Zones", True],
    ]
    assert [words[:7] for words in seen["legend"]] == ["Type 0:", "Type 1:"]
    assert seen["before_selecting"][0]
    assert "select a zone or a meter" in seen["before_selecting"][1]
    assert seen["zone"]["title"].startswith("Zone 1 with 20 meters")
    assert "in zone 1" in seen["meter"]["title"]
    for kind in ("zone", "meter"):
        drawn = [bool({"#0072b2", "#e69f00"} & set(chart)) for chart in seen[kind]["charts"]]
        assert drawn == [True, True]
    assert seen["frames"]["02:00"] != seen["frames"]["19:00"]
    assert all("/moved/study_geoload/" in source for source in seen["files"])
