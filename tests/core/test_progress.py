import pytest

from geoload.cli.running import shown_progress
from geoload.core import progress


@pytest.mark.parametrize(
    ("minutes", "said"), [(10, ""), (34, "roughly 30 minutes"), (200, "3 hours"), (9000, "6 days")]
)
def test_work_of_over_ten_minutes_is_announced_once_whatever_the_share(minutes, said, capsys):
    with shown_progress():
        progress.report("Reading", 0.5)
        progress.expect(minutes, "--trials shortens it.")
        progress.report("", 0.51)
    _, *notices = capsys.readouterr().err.splitlines()
    assert [said in line and "--trials" in line for line in notices] == [True] * bool(said)


def test_a_script_without_a_listener_is_told_too(caplog):
    progress.expect(60, "--trials shortens it.")
    assert "roughly 60 minutes" in caplog.text
