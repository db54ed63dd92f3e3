"""The result of `geoload demo`: its findings, files and report."""

from dataclasses import dataclass, replace

from geoload.jobs.base_result import Contents, Result
from geoload.jobs.sample.result import SYNTHETIC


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
