"""The tool "Install engine", with a stand-in for the wheel. test_zip.py installs the real one."""

import base64
import http.server
import os
import re
import threading
import zipfile
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pip
import pytest
from qgis.core import (
    QgsApplication,
    QgsNetworkAccessManager,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsSettings,
)

BASE = str(Path(os.environ["GEOLOAD_PYTHON"]).resolve())


def write_wheel(folder, name, version, files, metadata=""):
    path, info = folder / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(path, "w") as wheel:
        for file, text in files.items():
            wheel.writestr(file, text)
    return path


def write_python(path, **says):
    """Write a program that is the real Python, but for what its module `platform` says."""
    lies = "".join(f"platform.{name} = lambda: {value!r}; " for name, value in says.items())
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec "{BASE}" -I -c "import platform; {lies}$3"\n')
    path.chmod(0o755)
    return path


@pytest.fixture
def set_proxy(application):
    def set_proxy(kind, port):
        proxy = {"Enabled": True, "Type": kind, "Host": "127.0.0.1", "Port": port}
        for key, value in (proxy | {"User": "ana", "Password": "s3cret@/"}).items():
            QgsSettings().setValue(f"proxy/proxy{key}", value)
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()

    yield set_proxy
    QgsSettings().remove("proxy")
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()


@pytest.fixture
def location(application, monkeypatch, tmp_path):
    from qgis_plugin import location

    monkeypatch.delenv("GEOLOAD_PYTHON")
    monkeypatch.setattr(QgsApplication, "qgisSettingsDirPath", lambda: str(tmp_path / "profile"))
    return location


@pytest.fixture
def run(processing, location, monkeypatch, tmp_path):
    """Run the tool offline. The stand-in needs `torch`, and its extra `maps` needs `atlas`."""
    from qgis_plugin import install, install_tool

    wheels = tmp_path / "rodas à mão"
    wheels.mkdir()
    write_wheel(wheels, "torch", "1.0", {"torch.py": ""})
    write_wheel(wheels, "atlas", "1.0", {"atlas.py": ""})
    needs = (
        "Requires-Dist: torch\nProvides-Extra: dev\nProvides-Extra: maps\n"
        'Requires-Dist: atlas; extra == "maps"\n'
    )
    files = {"geoload/__main__.py": "", "geoload/cli/engine.py": ""}
    wheel = write_wheel(tmp_path, "geoload", install.VERSION, files, needs)
    (tmp_path / "constraints.txt").write_text(
        'torch==1.0; sys_platform != "win32"\ntorch==2.0; sys_platform == "win32"\n'
    )
    monkeypatch.setattr(install, "CONSTRAINTS", tmp_path / "constraints.txt")
    for module in (install, install_tool):
        monkeypatch.setattr(module, "WHEEL", wheel)
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)

    # Linking pip in saves the seconds that installing it takes.
    (base := tmp_path / "base").write_text(
        f'#!/bin/sh\n[ "$3" = venv ] || exec "{BASE}" "$@"\n'
        f'"{BASE}" "$@" --without-pip && ln -s "{pip.__path__[0]}" "$4"/lib/*/site-packages\n'
    )
    base.chmod(0o755)

    def run(feedback=None, **given):
        offline = {"WHEELS": str(wheels), "PYTHON": str(base), "PYTORCH_ORG": False}
        return processing.run(
            install_tool.InstallTool(install_tool.INSTALL).create(),
            offline | given,
            feedback=feedback,
        )

    run.wheels = wheels
    return run


def test_an_engine_outlives_failed_repairs_until_it_is_replaced_or_removed(run, location):
    feedback = QgsProcessingFeedback()
    first = Path(run(feedback)["ENGINE"])
    assert re.search("LightGBM cannot be loaded.*libgomp1", feedback.textLog())
    home = location.pointer().parent
    (home / "my notes").mkdir()
    before = set(home.iterdir())

    cancelling = QgsProcessingFeedback()
    cancelling.progressChanged.connect(lambda percent: percent > 30 and cancelling.cancel())
    assert run(cancelling) == {}
    write_wheel(run.wheels, "torch", "1.0", {"torch.py": "raise OSError('damaged library')"})
    with pytest.raises(QgsProcessingException, match=r"not installed \(OSError: damaged library"):
        run()
    assert set(home.iterdir()) == before
    assert location.engine_python() == first

    write_wheel(run.wheels, "torch", "1.0", {"torch.py": "", "lightgbm.py": ""})
    assert not list(home.rglob("atlas.py"))
    feedback = QgsProcessingFeedback()
    second = Path(run(feedback, EXTRAS=["maps"])["ENGINE"])
    assert "LightGBM" not in feedback.textLog()
    assert list(home.rglob("atlas.py"))
    assert location.engine_python() == second
    assert not first.parents[1].exists()

    run(ACTION=1)
    assert [path.name for path in home.iterdir()] == ["my notes"]
    with pytest.raises(QgsProcessingException, match=r'not installed.*"Install engine"'):
        location.engine_python()


def test_downloads_use_the_proxy_of_qgis_and_a_failure_leaves_nothing(
    run, location, set_proxy, monkeypatch
):
    asked = []

    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Proxy-Authorization"]))
            self.send_error(404)

    server = http.server.HTTPServer(("127.0.0.1", 0), Proxy)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    index = f"http://127.0.0.1:{server.server_port}/simple"
    monkeypatch.setenv("PIP_INDEX_URL", index)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    set_proxy("HttpProxy", server.server_port)
    feedback = QgsProcessingFeedback()
    try:
        with pytest.raises(QgsProcessingException, match=r"No matching.*torch.*Check the free"):
            run(feedback, WHEELS=None)
    finally:
        server.shutdown()
    login = base64.b64encode(b"ana:s3cret@/").decode()
    assert set(asked) == {(f"{index}/torch/", f"Basic {login}")}
    assert "s3cret" not in feedback.textLog()
    assert not location.pointer().parent.exists()


def test_a_job_gets_the_proxy_and_runs_without_one_it_cannot_use(set_proxy, monkeypatch, tmp_path):
    from qgis_plugin.engine import run_job

    engine = tmp_path / "engine"
    engine.write_text(
        f'#!/bin/sh\necho "via $HTTPS_PROXY" | tee "{tmp_path}/seen"\necho \'{{"findings": []}}\'\n'
    )
    engine.chmod(0o755)
    monkeypatch.setenv("GEOLOAD_PYTHON", str(engine))
    monkeypatch.delenv("HTTPS_PROXY", raising=False)
    feedback = QgsProcessingFeedback()
    urls = {"HttpProxy": "http://ana:s3cret%40%2F@127.0.0.1:3128", "Socks5Proxy": ""}
    for kind, url in urls.items():
        set_proxy(kind, 3128)
        run_job("forecast", {}, tmp_path, feedback)
        assert (tmp_path / "seen").read_text() == f"via {url}\n"
    assert "via http://127.0.0.1:3128" in feedback.textLog()
    assert "s3cret" not in feedback.textLog()


MAC = {"system": "Darwin", "machine": "arm64", "version": "RELEASE_ARM64", "mac_ver": ["14.0"]}


@pytest.mark.parametrize(
    ("says", "cause"),
    [
        ({"python_version": "3.15.0"}, "3.11 to 3.14.*no wheel for Python 3.15.0"),
        ({"python_version": "3.9.5"}, "it is Python 3.9.5"),
        (MAC | {"mac_ver": ["13.7.1"]}, "this computer.*macOS 14.0 or later, and this is 13.7.1"),
        (MAC | {"machine": "x86_64", "version": "RELEASE_X86_64"}, "this computer.*Intel"),
        (MAC | {"machine": "x86_64"}, "built for Intel.*choose another"),
        ({"system": "Windows", "python_compiler": "MSC v.1944 64 bit (ARM64)"}, "built for ARM"),
        ({"libc_ver": ["glibc", "2.17"]}, "this computer.*glibc 2.28"),
    ],
)
def test_a_system_without_a_wheel_of_torch_is_refused_at_once(run, location, tmp_path, says, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run(PYTHON=str(write_python(tmp_path / "python3", **says)))
    assert not location.pointer().parent.exists()


def test_the_search_goes_on_past_a_python_that_is_too_new(application, monkeypatch, tmp_path):
    from qgis_plugin.install_python import base_python

    new = write_python(tmp_path / "new/python3", **MAC, python_version="3.15.0")
    fit = write_python(tmp_path / "fit/python3", **MAC, python_version="3.14.9")
    monkeypatch.setattr("sys.base_prefix", str(new.parent))
    monkeypatch.setenv("PATH", str(fit.parent))
    assert base_python("", QgsProcessingFeedback()) == fit


def test_on_windows_the_engines_path_is_as_short_as_was_checked(
    run, location, monkeypatch, tmp_path
):
    from scripts.check_wheels import ENGINE

    in_profile = location.pointer()
    monkeypatch.setattr(location, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    monkeypatch.setattr("qgis_plugin.install._Build.carry_out", lambda build: None)
    engine = Path(run()["ENGINE"]).parents[1].relative_to(tmp_path)
    assert len(str(engine)) == len(str(PureWindowsPath(*ENGINE.parts[-3:])))

    in_profile.parent.mkdir(parents=True)
    in_profile.write_text("earlier")
    assert location.private_engine() == in_profile.with_name("earlier")


def test_a_wrong_path_is_refused_with_the_remedy(run, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(QgsProcessingException, match=r"holds no \.whl files"):
        run(WHEELS=str(tmp_path / "empty"))
    with pytest.raises(QgsProcessingException, match=r"needs Python 3\.11.*Python to build on"):
        run(PYTHON=str(tmp_path / "constraints.txt"))


def test_the_python_of_qgis_is_found_without_being_named(application):
    from qgis_plugin.install_python import base_python

    assert base_python("", QgsProcessingFeedback()).is_relative_to(os.environ["CONDA_PREFIX"])


def test_the_setting_comes_before_the_environment_variable(location, monkeypatch, tmp_path):
    from processing.core.ProcessingConfig import ProcessingConfig

    monkeypatch.setenv("GEOLOAD_PYTHON", str(tmp_path / "absent"))
    with pytest.raises(QgsProcessingException, match="Correct the environment variable"):
        location.engine_python()
    ProcessingConfig.setSettingValue("GEOLOAD_PYTHON", BASE)
    try:
        assert location.engine_python() == Path(BASE)
    finally:
        ProcessingConfig.setSettingValue("GEOLOAD_PYTHON", "")
