import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def pytest_collection_modifyitems(items):
    """Start QGIS's tests first: they take longest, and the others can run beside them."""
    items.sort(key=lambda item: item.path.name != "test_qgis.py")


def skip_or_fail(reason):
    """Skip a test whose outside material is absent. In CI nothing may be absent."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def _without_extras():
    """Let `auto` work as it does in a plain install, and so within seconds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("geoload.forecast.models.catalogue.has_chronos", lambda: False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Keep every test, and each process that it starts, away from the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GEOLOAD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("GEOLOAD_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        skip_or_fail("the real data sets are absent; point GEOLOAD_DATA at their folder")
    return folder


def pytest_collection_finish():
    """The libraries' million objects stay, and need not be searched for garbage in every test."""
    gc.freeze()
    gc.set_threshold(50_000)
