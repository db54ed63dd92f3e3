"""Layers go where they are told, in the format that is asked for, and come from this computer."""

import json
import os
import socketserver
import subprocess
import sys
import threading
import warnings
import zipfile
from contextlib import suppress

import geopandas as gpd
import pandas as pd
import pytest

import geoload as gl
from geoload.io import read_meters
from geoload.io.results.files import read_layer, write_file, write_layer
from tests.io.results.test_overwriting import METERS, save
from tests.test_released import READINGS, RESULT


@pytest.mark.parametrize("name", ["New!", "a.zip!b", "a;b", "what?", "a|b", "zip:", "a#%20", "k=v"])
@pytest.mark.parametrize("format", ["shp", "geojson", "parquet"])
def test_any_folder_name_serves_for_writing_and_reading(tmp_path, monkeypatch, name, format):
    monkeypatch.chdir(tmp_path)
    save(f"{name}/{name}", format=format)
    folder = tmp_path / name / name
    assert read_layer(f"{name}/{name}", "meters").equals(METERS)
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {folder}
    for file in (f"meters.{format}", "zones.gpkg|layername=meters"):
        meters = read_meters(f"{name}/{name}/{file}")
        assert (list(meters.index), list(meters)) == (["000", "001", "002"], ["geometry"])


def test_any_file_name_serves_and_a_geopackage_keeps_its_layers(tmp_path):
    write_layer(METERS, tmp_path / "now!;v2.shp")
    assert len(read_meters(tmp_path / "now!;v2.shp")) == 3
    with zipfile.ZipFile(tmp_path / "all!.zip", "w") as archive:
        for part in tmp_path.glob("now*"):
            archive.write(part, f"meters{part.suffix}")
    assert len(read_meters(tmp_path / "all!.zip")) == 3
    write_layer(METERS, tmp_path / "now!.gpkg", "all")
    write_layer(METERS[:2], tmp_path / "now!.gpkg", "some")
    assert len(read_meters(tmp_path / "now!.gpkg|layername=all")) == 3


def test_a_shapefile_keeps_every_field_apart_and_names_those_it_shortens(tmp_path):
    fields = {"energy_kwh_before": 1.5, "energy_kwh_beyond": 2.5, "größe_größe": 3, "Meter_id": 4}
    layer = METERS.assign(**fields, start=pd.Timestamp("2024-01-01 18:30"))
    write_layer(layer, tmp_path / "changes.shp")
    key = pd.read_csv(tmp_path / "changes_fields.csv", index_col="field")["name"]
    row = gpd.read_file(tmp_path / "changes.shp").rename(columns=key).iloc[0]
    assert row[list(fields)].to_dict() == fields
    assert (row["meter_id"], row["start"]) == ("000", "2024-01-01 18:30:00")


def test_the_zone_forecast_has_all_its_hours_in_a_shapefile(tmp_path):
    layer = gpd.read_file(RESULT / "zone_forecast.gpkg")
    write_file(layer, tmp_path / "zone_forecast.gpkg", "shp")
    hours = gpd.read_file(tmp_path / "zone_forecast.shp").filter(regex=r"^h\d")
    assert hours.shape == (2, 168)
    pd.testing.assert_frame_equal(hours, layer.filter(regex=r"^h\d"))


def test_a_later_job_writes_the_format_that_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr("geoload.report.render", lambda *parts: "")
    gl.run_maintenance(READINGS, RESULT).save(tmp_path / "out", format="shp")
    assert gpd.read_file(tmp_path / "out/maintenance.shp")["zone"].tolist() == [1, 2]


@pytest.fixture
def server(monkeypatch):
    """The address of a server on this computer, and the calls that it gets."""
    calls = []

    class Listener(socketserver.StreamRequestHandler):
        def handle(self):
            calls.append(self.rfile.readline())
            self.wfile.write(b"HTTP/1.0 404 Not Found\r\n\r\n")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socketserver.TCPServer(("127.0.0.1", 0), Listener) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{mock.server_address[1]}", calls
        mock.shutdown()


def gml(url):
    return f"""<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs" xmlns:a="{url}/a"
      xmlns:gml="http://www.opengis.net/gml" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:schemaLocation="{url}/a
      {url}/wfs?SERVICE=WFS&amp;VERSION=1.0.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a:m">
      <gml:featureMember><a:m><a:meter_id>A</a:meter_id><a:at><gml:Point srsName="EPSG:4326">
      <gml:coordinates>9,45</gml:coordinates></gml:Point></a:at></a:m></gml:featureMember>
      </wfs:FeatureCollection>""".replace("\n     ", "")


def geojson(url):
    crs = {"type": "link", "properties": {"href": f"{url}/crs"}}
    return json.dumps({"crs": crs} | json.loads(METERS[:1].to_json(to_wgs84=True)))


def vrt(url):
    source = f"<SrcDataSource>/vsicurl/{url}/m.gpkg</SrcDataSource>"
    return f'<OGRVRTDataSource><OGRVRTLayer name="m">{source}</OGRVRTLayer></OGRVRTDataSource>'


@pytest.mark.parametrize("text", [gml, geojson])
def test_a_layer_that_names_a_server_is_read_without_it(tmp_path, server, text):
    url, calls = server
    (path := tmp_path / f"m.{text.__name__}").write_text(text(url))
    assert len(read_meters(path)) == 1
    assert (calls, os.environ["no_proxy"]) == ([], "127.0.0.1")
    (path := tmp_path / f"other.{text.__name__}").write_text(text(url))
    # Older pyogrio keeps Python's lock meanwhile, so this process could not answer it.
    bare = "import pyogrio, sys; pyogrio.read_info(sys.argv[1])"
    subprocess.run([sys.executable, "-c", bare, path], capture_output=True)
    assert calls, "GDAL on its own does fetch"


def test_a_result_folder_cannot_point_to_a_server(tmp_path, server):
    url, calls = server
    (tmp_path / "zones.gpkg").write_text(vrt(url))
    with suppress(gl.InputError), warnings.catch_warnings(action="ignore"):
        read_layer(tmp_path, "m")
    assert not calls
