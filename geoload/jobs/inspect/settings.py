"""The options and outputs of `geoload inspect`."""

from geoload.jobs.job import REPORT, Job
from geoload.jobs.shared_options import ReadingFiles

JOB = Job(
    "inspect",
    "Inspect readings",
    "Show how the files were understood, before any cleaning.",
    ReadingFiles,
    "run_inspection",
    (REPORT,),
)
