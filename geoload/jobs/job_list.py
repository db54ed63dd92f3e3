"""Every job by name. Each becomes a command and a QGIS tool."""

from importlib import import_module
from pkgutil import iter_modules

from geoload.jobs import shared_options
from geoload.jobs.job import Job

_FIRST = ["main", "zones", "forecast"]
_MODULES = dict.fromkeys(
    [*_FIRST, *(module.name for module in iter_modules(shared_options.__path__))]
)

JOBS: dict[str, Job] = {
    job.name: job
    for module in _MODULES
    for job in import_module(f"{shared_options.__name__}.{module}").JOBS
}
