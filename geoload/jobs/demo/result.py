"""The result of `geoload demo`: its findings, files and report."""

from dataclasses import dataclass, replace

from geoload.jobs.base_result import Contents, Result
from geoload.jobs.run.result import Study
from geoload.jobs.sample.result import SYNTHETIC
from geoload.jobs.zones.zone_layers import Zones


@dataclass(frozen=True, eq=False, repr=False)
class Demo(Result):
    """The main job's `study` of the sample city, labelled as synthetic."""

    study: Study

    @property
    def zones(self) -> Zones:
        return self.study.zones

    def headline(self) -> str:
        return SYNTHETIC

    def contents(self) -> Contents:
        contents = self.study.contents()
        return replace(
            contents,
            title=f"{contents.title}: the synthetic sample city",
            findings=[SYNTHETIC, *contents.findings],
            summary={**contents.summary, "synthetic": True},
        )
