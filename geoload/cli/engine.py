"""The engine behind the QGIS plugin: `python -m geoload.cli.engine JOB.json`.

The file holds the plugin's `version`, a `job` and its `options`. Removing it cancels the job,
which works alike on every system. Each line of output is a JSON object with one of the keys
`progress`, `findings`, `error` or `version`; the last means that the versions differ.
"""

import _thread
import json
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import geoload
from geoload.cli.dialogs import group_of, hidden_of, plain_of, tags_of, topics_of
from geoload.cli.running import (
    BAD_INPUT,
    INTERRUPTED,
    interrupted,
    load_job,
    temporary_room,
    tune_python,
)
from geoload.core import progress
from geoload.core.errors import InputError
from geoload.jobs.job_list import JOBS


def toolbox() -> str:
    """Describe every job as the plugin's tools.json, so that its tools load without an engine."""
    options = {option for job in JOBS.values() for option in job.options()}
    # Options that jobs share stand once. Where two have one name, the later gets a number.
    keys: dict[Any, str] = {}
    for option in sorted(options, key=lambda option: (option.name, option.help, repr(option))):
        namesakes = sum(other.name == option.name for other in keys)
        keys[option] = f"{option.name}.{namesakes}" if namesakes else option.name
    tools = [
        {
            "name": job.name,
            "title": job.title,
            "help": job.help,
            "group": group_of(job),
            "tags": tags_of(job),
            "plain": plain_of(job),
            "hidden": hidden_of(job),
            "topics": {topic: [*map(keys.get, some)] for topic, some in topics_of(job).items()},
            "outputs": [asdict(output) for output in job.outputs],
        }
        for job in JOBS.values()
    ]
    declared = (
        f"{json.dumps(key)}: {json.dumps(asdict(option) | {'flag': option.flag})}"
        for option, key in keys.items()
    )
    tool_lines, option_lines = ",\n".join(map(json.dumps, tools)), ",\n".join(declared)
    return (
        f'{{"version": "{geoload.__version__}",\n"tools": [\n{tool_lines}\n],\n'
        f'"options": {{\n{option_lines}\n}}}}\n'
    )


def _say(**message: Any) -> None:
    print("\n" + json.dumps(message), flush=True)


def _interrupt_when_gone(order: Path) -> None:
    while order.exists():
        time.sleep(0.1)
    _thread.interrupt_main()


def serve(order: Path) -> int:
    """Carry out the job in the file `order`, and return the exit status."""
    asked = json.loads(order.read_bytes())
    if asked["version"] != geoload.__version__:
        _say(version=geoload.__version__)
        return BAD_INPUT
    try:
        threading.Thread(target=_interrupt_when_gone, args=[order], daemon=True).start()
        with temporary_room(), progress.listen(lambda text, at: _say(progress=at, label=text)):
            load_job(asked["job"])
            findings = JOBS[asked["job"]].execute(**asked["options"])
        _say(findings=findings)
    except BaseException as error:
        if interrupted(error):
            return INTERRUPTED
        if not isinstance(error, InputError):
            raise
        _say(error=str(error))
        return BAD_INPUT
    return 0


if __name__ == "__main__":
    tune_python()
    sys.exit(serve(Path(sys.argv[1])))
