"""What the result of `geoload zones` has in addition where the zones are the user's districts."""

from dataclasses import dataclass, replace

from geoload.jobs.base_result import Contents
from geoload.jobs.zones.result import ZoneStudy
from geoload.report import Section, Table

EMPTY_COLUMNS = {"name": ("District", ""), "reason": ("Why it has no figures", "")}


@dataclass(frozen=True, eq=False, repr=False)
class DistrictStudy(ZoneStudy):
    """A `ZoneStudy` whose `zones` are districts. Those that geoload would draw are `zones.own`."""

    def contents(self) -> Contents:
        contents, empty = super().contents(), self.zones.empty
        assert empty is not None
        *others, readings = contents.sections
        listed = [Section("Empty districts", [Table(empty, EMPTY_COLUMNS)])] if len(empty) else []
        return replace(
            contents,
            title="Load types and districts",
            sections=[*others, *listed, readings],
            files={**contents.files, "empty_districts.csv": empty},
        )
