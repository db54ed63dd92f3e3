"""The sample city: its files, and the main job on it."""

from dataclasses import dataclass, replace
from typing import Any

from geoload.jobs.base_result import Contents, Result
from geoload.jobs.options import Settings
from geoload.sample import SampleCity, sample_city
from geoload.sample.monthly_bills import city_bills
from geoload.sample.survey import sample_survey

SYNTHETIC = "This city is synthetic: geoload made up every home, reading and place in it."

README = f"""# The sample city

{SYNTHETIC}
`geoload sample --out DIR` writes these files.

| File | Content |
|---|---|
| readings.parquet | Ten weeks of half-hourly kWh, with gaps, spikes, repeats and dead meters |
| meters.gpkg | The meters. `district` and `habit` are the planted truth; `commercial` marks shops |
| river.gpkg, industry.gpkg | Barriers |
| bills.csv | A year of the same meters' monthly bills, with use by district, for `geoload bills` |
| survey.parquet, labels.csv | Other homes and a survey of some, for `geoload households` |
"""


@dataclass(frozen=True, eq=False, repr=False)
class Demo(Result):
    """The main job's `study` of the sample city, labelled as synthetic."""

    study: Result

    def contents(self) -> Contents:
        contents = self.study.contents()
        return replace(
            contents,
            title=f"{contents.title}: the synthetic sample city",
            findings=[SYNTHETIC, *contents.findings],
            summary={**contents.summary, "synthetic": True},
        )


@dataclass(frozen=True, eq=False, repr=False)
class SampleFiles(Result):
    """The sample `city` as the files that a user would bring."""

    city: SampleCity

    def contents(self) -> Contents:
        survey, labels = sample_survey()
        files = {
            "README.md": README,
            "readings.parquet": self.city.readings,
            "meters.gpkg": self.city.meters,
            "river.gpkg": self.city.river,
            "industry.gpkg": self.city.industry,
            "bills.csv": city_bills(self.city.meters),
            "survey.parquet": survey,
            "labels.csv": labels,
        }
        return Contents("The sample city", [SYNTHETIC], summary={"synthetic": True}, files=files)


def run_demo(**options: Any) -> Demo:
    """Do what `geoload demo` does. The options are the command's."""
    from geoload.jobs.run.workflow import run

    city = sample_city()
    barriers = [city.river, city.industry]
    # A demo should be quick, which rules out the pretrained model.
    options = {name: value for name, value in options.items() if value is not None}
    options = {"model_minutes": 1, "test_weeks": 2} | options
    study = run(city.readings, city.meters, barriers, commercial_column="commercial", **options)
    return Demo(study.settings, study)


def sample_files() -> SampleFiles:
    return SampleFiles(Settings(), sample_city())
