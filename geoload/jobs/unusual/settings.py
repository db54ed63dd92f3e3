"""The options and outputs of `geoload unusual`."""

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.shared_options import CustomerSettings

JOB = Job(
    "unusual",
    "Unusual customers",
    "Rank meters that look like a business, or unlike their zone, as leads to check.",
    CustomerSettings,
    "run_unusual",
    (Output("UNUSUAL", "Meters by how unusual", "unusual.gpkg", "unusual"), EXCLUDED, REPORT),
)
