"""Make the synthetic sample city."""

from geoload.jobs.options import Settings
from geoload.jobs.sample.result import SampleFiles
from geoload.sample import sample_city


def sample_files() -> SampleFiles:
    return SampleFiles(Settings(), sample_city())
