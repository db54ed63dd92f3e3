"""Every job by name: one for each folder here. Each becomes a command and a QGIS tool."""

from importlib import import_module
from pkgutil import iter_modules

from geoload import jobs
from geoload.jobs.job import Job

_FIRST = ["run", "zones", "forecast"]
_NAMES = [*_FIRST, *(folder.name for folder in iter_modules(jobs.__path__) if folder.ispkg)]

JOBS: dict[str, Job] = {name: import_module(f"geoload.jobs.{name}.settings").JOB for name in _NAMES}
