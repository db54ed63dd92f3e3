"""Chromium, driven with real mouse events over its DevTools pipe, which needs no port."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from tests.conftest import skip_or_fail

QUIET = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1100,1400"),
]


class Tab:
    """One page. `events` is all that the browser has reported since it was opened."""

    def __init__(self, process):
        self._process, self._ids, self._unread, self._session = process, itertools.count(), b"", {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        asked = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(asked).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._next()).get("id") != asked["id"]:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def _next(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def open(self, path, scripts=True):
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.reported("Page.loadEventFired"):
            self._next()

    def reported(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def box(self, selector):
        """Return the x and y of an element's centre in the window, and its width."""
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, box["width"]

    def mouse(self, type, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=type, x=x, y=y, **more)

    def drag(self, x, y, right=0, down=0):
        """Press, move and release. Without a move it is a click."""
        self.mouse("mousePressed", x, y, button="left", clickCount=1)
        self.mouse("mouseMoved", x + right, y + down, button="left")
        self.mouse("mouseReleased", x + right, y + down, button="left", clickCount=1)

    def click(self, selector):
        self.drag(*self.box(selector)[:2])


@contextmanager
def chromium(profile):
    if not (browser := shutil.which("chromium")):
        skip_or_fail("chromium is not on the PATH")
    flags = [*QUIET, f"--user-data-dir={profile}", "--remote-debugging-pipe"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    # It reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", browser, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()
