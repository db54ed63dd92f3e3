"""Texts without a header, under a long preamble, or in blocks."""

import openpyxl
import pytest

from geoload.core.errors import InputError
from geoload.io.formats.tables import open_table
from geoload.io.readings.layout import layout_text
from geoload.io.readings.reader import read_readings
from geoload.io.readings.reading_options import ReadingOptions

KW = [0.5 + 7 * hour % 24 / 4 for hour in range(24)]
TWICE = [2 * kw for kw in KW]
KWH = {"unit": "kWh"}
HEAD = "time,kWh\n"


def day(row="{stamp},{kw}", values=KW, number=13):
    date = f"2025-03-{number}"
    cells = (
        {"date": date, "time": f"{hour:02}:00", "stamp": f"{date} {hour:02}:00", "kw": kw}
        | {"wh": int(1000 * kw), "hour": hour + 1, "once": date * (not hour)}
        for hour, kw in enumerate(values)
    )
    return "".join(f"{row.format(**one)}\n" for one in cells)


def read(folder, text, **options):
    (folder / "home.csv").write_text(text, encoding="utf-8")
    return read_readings(folder / "home.csv", **options).to_frame().to_dict("list")


def two_meters(title, head=HEAD, ids=("A-100", "A-200"), number=13):
    return (
        title.format(ids[0])
        + head
        + day()
        + title.format(ids[1])
        + head
        + day(values=TWICE, number=number)
    )


def two_days(title, row="{time},{kw}"):
    return "".join(
        title.format(f"{n}/03/2025") + day(row, kw, n) for n, kw in ((13, KW), (14, TWICE))
    )


ONE, LONG, TWO = {"home": KW}, {"home": KW + TWICE}, {"A-100": KW, "A-200": TWICE}
NEXT = day(values=TWICE, number=14)
SETTINGS = "".join(f"Setting {n},value {n}\n" for n in range(2000))
RECORDS = day("DET,007,{stamp},{kw}") + "TRL,24\n"
CASES = {
    "no header": (day(), KWH, ONE),
    "no header, date apart": (day("{date};{time};{kw}").replace(".", ","), KWH, ONE),
    "no header, an id like a heading": (day("home,{stamp},{kw}"), KWH, ONE),
    "no header, a line of noise": (day() + "error,timeout\n" + NEXT, KWH, LONG),
    "no header, ids": (day("A-100,{stamp},{kw}") + day("A-200,{stamp},{kw}", TWICE), KWH, TWO),
    "no header, numbers as ids": (
        day("{stamp},7,{kw}") + day("{stamp},8,{kw}", TWICE),
        KWH,
        {"7": KW, "8": TWICE},
    ),
    "no header, a unit and a flag": (day("7,{stamp},kWh,{kw},A"), {}, {"7": KW}),
    "no header, a chosen value": (day("7,{stamp},{wh},{kw}"), KWH | {"value_column": 4}, {"7": KW}),
    "no header, a column each": (
        day("{stamp},{kw},{kw}"),
        KWH | {"value_column": "*"},
        {"column 2": KW, "column 3": KW},
    ),
    "no header, titles": (two_meters("Meter,{}\n", ""), KWH, TWO),
    "records": ("HDR,EXPORT,2025-03-20,24\n" + RECORDS, KWH, {"007": KW}),
    "chosen records": (
        "HDR,X1,2025-03-20 09:00,24\n" + RECORDS,
        KWH | {"rows": "1=DET"},
        {"007": KW},
    ),
    "a record per meter": (two_meters("M,{}\n", "").replace("2025", "D,2025"), KWH, TWO),
    "an offset in the header": (two_meters("Meter,{}\n", "Zeit (+01:00),1\n"), KWH, TWO),
    "a stamp in the titles": (
        two_meters("Site,{}\nPrinted,2025-04-01 10:00\n", "no," + HEAD).replace("\n20", "\n1,20"),
        {},
        TWO,
    ),
    "two dates in titles": (two_days("Day,{}\nPrinted,20/03/2025\n" + HEAD), {}, LONG),
    "ids above the values": ("Meter,7,8\n" + day("{stamp},{kw},{kw}"), KWH, {"7": KW, "8": KW}),
    "preamble": (SETTINGS + HEAD + day(), {}, ONE),
    "preamble with the unit": ("Unit,kWh\n" + SETTINGS + day(), {}, ONE),
    "trailer": (HEAD + day() + "Estimated, or not, as marked\n" * 9, {}, ONE),
    "labelled titles": (two_meters("\nMeter,{}\nAddress,1 High Street\n"), {}, TWO),
    "titles in a sentence": (two_meters("Load of meter no. {} in March\n"), {}, TWO),
    "titles under one header": (HEAD + two_meters("Meter: {}\n", ""), {}, TWO),
    "titles in another language": (two_meters("Mérő {}\n"), {}, TWO),
    "titles and totals": (
        two_meters("Site,{}\n").replace("4.75\n", "4.75\nTotal,81\n,\n"),
        {},
        TWO,
    ),
    "titles of directions": (two_meters("{}\n", ids=("Export", "Import")), {}, ONE),
    "chosen titles": (
        two_meters("{}\n", ids=("Shop", "Barn")),
        {"id_column": "title"},
        {"Shop": KW, "Barn": TWICE},
    ),
    "pages": (two_meters("Page {}\n", ids=(100, 101), number=14), {}, LONG),
    "joined files": (HEAD + day() + "\ufeff" + HEAD + NEXT, {}, LONG),
    "joined files that overlap": (HEAD + day() + HEAD + day() + NEXT, {}, LONG),
    "other columns": (HEAD + day() + "Wh,time\n" + day("{wh},{stamp}", TWICE, 14), {}, LONG),
    "other units": (
        "time,use\n,kWh\n" + day() + "time,use\n,Wh\n" + day("{stamp},{wh}", TWICE, 14),
        {},
        LONG,
    ),
    "units in titles": (
        "Unit,kWh\ntime,use\n" + day() + "Unit,Wh\ntime,use\n" + day("{stamp},{wh}", TWICE, 14),
        {},
        LONG,
    ),
    "dates among the times": (HEAD + two_days(",\n{},\n"), {}, LONG),
    "dates in titles": (two_days("Readings of {}\n" + HEAD), {}, LONG),
    "dates in titles, no header": (two_days("Date,{}\n"), KWH, LONG),
    "dates in first rows": ("date,time,kWh\n" + two_days("", "{once},{time},{kw}"), {}, LONG),
    "dates before first times": (HEAD + two_days("", "{once} {time},{kw}"), {}, LONG),
    "dates above hour numbers": (two_days("Date,{}\nhour,kWh\n", "{hour},{kw}"), {}, LONG),
    "days within meters": (
        HEAD + "".join(f"Meter {n}\n" + two_days("{}\n") for n in (7, 8)),
        {},
        dict.fromkeys("78", KW + TWICE),
    ),
    "a stated header": ("time,kW\nat,use\n" + day(), KWH | {"header_row": 2}, ONE),
    "a stated lack of one": ("HDR,use\n" + day(), KWH | {"header_row": 0}, ONE),
    "a stated table": (HEAD + day() + "time,volts\n" + day(values=TWICE), {"header_row": 1}, ONE),
}


@pytest.mark.parametrize(("text", "options", "expected"), CASES.values(), ids=CASES)
def test_every_reading_reaches_its_meter(tmp_path, text, options, expected):
    assert read(tmp_path, text, **options) == expected


@pytest.mark.parametrize(
    ("text", "options", "remedy"),
    [
        (two_meters(""), {}, '--id-column "title"'),
        (two_meters("{}\n", ids=("Shop", "Barn")), {}, '--id-column "title"'),
        (HEAD + day() + "time,Wh\n" + day("{stamp},{wh}", TWICE), {}, "--header-row"),
        (day("7,8,{stamp},{kw}"), KWH, "--id-column"),
        (day("7,{stamp},{wh},{kw}"), KWH, "--value-column"),
        ("HDR,X1,2025-03-20 09:00,24\n" + RECORDS, KWH, "--rows"),
        (two_days("For {}\nPrinted 20/03/2025\n" + HEAD), {}, "Keep one date"),
        (HEAD + day(), {"header_row": 99}, "line 99 holds no header"),
        (HEAD + day(), {"header_row": -1}, "--header-row"),
    ],
    ids=range(9),
)
def test_a_doubtful_structure_gets_a_question(tmp_path, text, options, remedy):
    with pytest.raises(InputError, match=remedy):
        read(tmp_path, text, **options)


def test_the_header_row_of_a_sheet_is_the_one_on_screen(tmp_path):
    book = openpyxl.Workbook()
    for row in ["", "time,kW", "", "at,use", *day().splitlines()]:
        book.active.append(row.split(",") if row else [])
    book.save(tmp_path / "home.xlsx")
    kw = read_readings(tmp_path / "home.xlsx", header_row=4, unit="kWh").to_frame()
    assert kw.to_dict("list") == ONE


def test_a_layout_keeps_the_lack_of_a_header(tmp_path):
    text = layout_text(tmp_path, ReadingOptions(header_row=0, unit="kWh"), InputError("none"))
    (tmp_path / "a.toml").write_text(text)
    assert ReadingOptions(layout=tmp_path / "a.toml").header_row == 0


def test_a_first_row_with_a_unit_in_it_is_no_row_of_units(tmp_path):
    (tmp_path / "a.csv").write_text("meter_id,rating_kva\nA,37.5 kVA\nB,100 kVA\n")
    cells = open_table(tmp_path / "a.csv", "utf-8").sample()
    assert cells["rating_kva"].to_pylist() == ["37.5 kVA", "100 kVA"]


@pytest.mark.parametrize("ids", [(), ("A-100", "A-200"), ("100", "200")])
def test_a_row_per_day_needs_no_header(tmp_path, ids):
    rows = zip(ids or [None], (KW, TWICE), strict=False)
    text = "".join(
        ",".join(map(str, [*filter(None, [meter]), f"2025-03-{number}", *kw])) + "\n"
        for meter, kw in rows
        for number in (13, 14)
    )
    expected = dict(zip(ids or ["home"], (2 * KW, 2 * TWICE), strict=False))
    assert read(tmp_path, text, unit="kW") == expected


def test_the_blocks_of_a_gas_meter_are_left_out_with_all_their_days(tmp_path):
    meters = (("A-100", "Electricity", KW), ("G-7", "Gas", TWICE), ("A-200", "Power", TWICE))
    text = "".join(
        f"Meter: {meter}\n{kind}\n"
        + "".join(f"Date: {n}/03/2025\n{HEAD}" + day("{time},{kw}", kw) for n in (13, 14))
        for meter, kind, kw in meters
    )
    assert read(tmp_path, text) == {"A-100": 2 * KW, "A-200": 2 * TWICE}
