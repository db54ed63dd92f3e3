import json
from dataclasses import dataclass

import geoload as gl
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.options import Settings
from geoload.report import Section

CODES = [
    *("week_ahead", "blend", "weather_rows_left_out", "weather_interpolated", "weather_observed"),
    *("sum_errors", "neighbours", "outside_zones", "newcomers", "few_test_weeks"),
    *("forecast_error", "lost_to_baseline", "suspect_meters"),
]


@dataclass(frozen=True, eq=False, repr=False)
class Talkative(Result):
    def contents(self):
        findings = [Finding(code, f"On {code}.", place=at) for at, code in enumerate(CODES)]
        return Contents("Title", findings, [Section("Section", ["Text"])])


def test_a_summary_has_seven_findings_with_its_warnings_and_loses_none(tmp_path):
    findings = Talkative(Settings()).save(tmp_path / "out")
    assert [one.code for one in findings] == [
        *("week_ahead", "forecast_error", "suspect_meters", "lost_to_baseline"),
        *("weather_observed", "sum_errors", "neighbours"),
    ]
    assert "2 more notes on the weather" in findings[4]
    assert json.loads((tmp_path / "out/summary.json").read_bytes())["findings"] == findings

    more = gl.open_result(tmp_path / "out").summary["more_findings"]
    assert {one.code: one.data["place"] for one in findings + more} == {
        code: at for at, code in enumerate(CODES)
    }
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert page.partition("<nav>")[0].count("<li>") == 7
    assert all(one in page for one in more)
