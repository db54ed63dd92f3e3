"""The main job on the synthetic sample city."""

from typing import Any

from geoload.jobs.demo.result import Demo
from geoload.jobs.run.workflow import run
from geoload.sample import sample_city


def run_demo(**options: Any) -> Demo:
    """Do what `geoload demo` does. The options are the command's."""
    city = sample_city()
    barriers = [city.river, city.industry]
    # A demo should be quick, which rules out the pretrained model.
    options = {name: value for name, value in options.items() if value is not None}
    options = {"model_minutes": 1, "test_weeks": 2} | options
    study = run(city.readings, city.meters, barriers, commercial_column="commercial", **options)
    return Demo(study.settings, study)
