import json

import pytest

from geoload import InputError
from geoload.io.results.folder import read_summary, result_folder


def save(out, text, overwrite=False, name="zones.gpkg"):
    with result_folder(out, overwrite, {"versions": {"geoload": "0"}}) as folder:
        (folder / name).write_text(text)


def test_a_folder_of_someone_else_is_never_replaced(tmp_path):
    (tmp_path / "summary.json").write_text('{"format_version": 1}')
    with pytest.raises(InputError, match="never replaced"):
        save(tmp_path, "new", overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["summary.json"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_earlier_result(tmp_path, fault):
    save(tmp_path / "out", "old")
    with pytest.raises((KeyboardInterrupt, InputError)), result_folder(tmp_path / "out", True, {}):
        raise fault
    assert (tmp_path / "out/zones.gpkg").read_text() == "old"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_overwriting_keeps_what_the_user_added_but_no_stale_journal(tmp_path):
    out = tmp_path / "out"
    save(out, "old")
    (out / "notes").mkdir()
    (out / "notes/plan.txt").write_text("mine")
    (out / "zones.gpkg-wal").write_text("stale")
    save(out, "new", overwrite=True)
    assert (out / "notes/plan.txt").read_text() == "mine"
    assert (out / "zones.gpkg").read_text() == "new"
    assert not (out / "zones.gpkg-wal").exists()


def test_a_users_file_is_not_replaced_by_one_of_the_same_name(tmp_path):
    save(tmp_path / "out", "old")
    (tmp_path / "out/zones.shp").write_text("mine")
    with pytest.raises(InputError, match=r"zones\.shp"):
        save(tmp_path / "out", "new", overwrite=True, name="zones.shp")
    assert (tmp_path / "out/zones.shp").read_text() == "mine"


def test_a_result_of_a_newer_format_is_refused(tmp_path):
    save(tmp_path / "out", "old")
    newer = read_summary(tmp_path / "out") | {"format_version": 99}
    (tmp_path / "out/summary.json").write_text(json.dumps(newer))
    with pytest.raises(InputError, match="newer geoload"):
        read_summary(tmp_path / "out")
