import pandas as pd
import pytest

from geoload.core.errors import InputError
from geoload.io.formats.id_lists import read_exclusions
from geoload.io.formats.survey_tables import read_labels


def survey(tmp_path, text):
    (tmp_path / "survey.csv").write_text(text, encoding="utf-8")
    return tmp_path / "survey.csv"


def test_ids_stay_text_spellings_merge_and_blanks_have_no_answer(tmp_path):
    rows = "Meter ID;Heating\n007;heat pump\n7; Heat  PUMP.\n8;heat pump\n9;\n10;n/a\n11;None\n8;\n"
    answers = read_labels(survey(tmp_path, rows), ["heating"]).text["Heating"]
    pumps = dict.fromkeys(["007", "7", "8"], "heat pump")
    assert answers.dropna().to_dict() == pumps | {"11": "None"}


def test_numbers_are_read_with_their_decimal_comma(tmp_path):
    path = survey(tmp_path, "id;area;fuel\na;80,5;gas\nb;;oil\nc;120;gas\n")
    numbers = read_labels(path, ["area", "fuel"], numeric=True).numbers
    assert numbers.dropna().to_dict() == {"area": {"a": 80.5, "c": 120}}


def test_a_frame_may_hold_ids_in_its_index_and_codes_as_floats():
    frame = pd.DataFrame({"rooms": [2.0, None, 3.0]}, pd.Index([1, 2, 3], name="meter_id"))
    assert read_labels(frame, ["rooms"]).text["rooms"].dropna().to_dict() == {"1": "2", "3": "3"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("id,fuel\na,gas\na,oil\n", 'two answers for 1 meter \\("a"\\)'),
        ("id,colour\na,red\n", 'no column "fuel" among "colour"'),
        ("who,fuel\na,gas\n", "--id-column"),
        ("id,fuel\n", "survey.csv"),
        ("id,fuel\na,1\nb,2\nc,lots\n", '"lots" among its numbers'),
    ],
)
def test_a_bad_survey_is_refused_with_its_cause(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_labels(survey(tmp_path, rows), ["fuel"], numeric=True)


@pytest.mark.parametrize(
    "rows",
    [
        ["M001,its mean of 52 kW is far above the others"],
        ["north,uses far more kWh than the others", "south,flat"],
        ["north,uses many kWh", "south,"],
        ["north,11 kW", "south,7"],
        ["M001,about ten kW", "M002,7"],
        ["north,kWh", "south,Wh"],
        ["north,m", "south,f"],
    ],
)
def test_a_first_row_that_mentions_a_unit_is_data(tmp_path, rows):
    path = tmp_path / "survey.csv"
    path.write_text("\n".join(["meter_id,remark", *rows, ""]))
    ids = [row.partition(",")[0] for row in rows]
    assert read_labels(path, ["remark"]).text.index.tolist() == ids
    assert read_exclusions([path], pd.Index([*ids, "other"])).tolist() == ids
