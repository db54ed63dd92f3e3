"""The parts of the report that `--preset paper` adds, under the paper's numbers."""

import pandas as pd

from geoload.jobs.households import paper_plots
from geoload.jobs.households.class_scores import MEASURES
from geoload.jobs.households.grade import scaled
from geoload.report import Picture, Section, Table
from geoload.report.words import day

TARGET = {"target": ("Target", "")}
SHOWN = 5


def scaled_features(features: pd.DataFrame) -> pd.DataFrame:
    """Table 2: what grade analysis works on."""
    table = pd.DataFrame(scaled(features), features.index, features.columns)
    return table.round(4).reset_index(names="meter_id")


def data_section(week: pd.DataFrame, table_2: pd.DataFrame, classes: pd.DataFrame) -> Section:
    some = [*table_2.columns[1:SHOWN], table_2.columns[-1]]
    answers = {"class": ("Class", ""), "homes": ("Homes", ","), "share": ("Share", ".0%")}
    return Section(
        "Homes and survey: Figure 1, Tables 2 and 3",
        [
            "Tables and figures have the numbers of the paper, and show your homes.",
            "Figure 1 is not drawn: the homes drawn for it used nothing in their fullest week."
            if week.empty
            else Picture(
                paper_plots.aggregation(week),
                f"Figure 1. The hourly load of random homes together, from {day(week.index[0])}.",
            ),
            "Table 2. A corner of scaled_features.csv, where each feature runs from 0 to 1.",
            Table(
                table_2.head(SHOWN),
                {"meter_id": ("Home", "")} | {name: (name, ".2f") for name in some},
            ),
            "Table 3. The questions, and the classes that were learnt.",
            Table(classes, TARGET | answers),
        ],
    )


def comparison_section(scores: pd.DataFrame, repeats: int) -> Section:
    whiskers = (
        f"Whiskers are one standard deviation over {repeats} random splits."
        if repeats > 1
        else "One split gives no whiskers: raise --repeats for them."
    )
    return Section(
        "All targets: Figures 5 and 6",
        [
            Picture(
                paper_plots.scores_by_target(scores, measure, title),
                f"Figure {number}. {title} on the test homes. {whiskers}",
            )
            for number, measure, title in ((5, "accuracy", "Accuracy"), (6, "auc", "AUC"))
        ],
    )


def appendix_sections(feature_aucs: pd.DataFrame, split_scores: pd.DataFrame) -> list[Section]:
    first = split_scores.query("repeat == 1 and part == 'test'").set_index(["target", "model"])
    means = split_scores.groupby(["target", "model", "part"], sort=False)[list(MEASURES)].mean()
    parts = split_scores["part"].unique()
    columns = {"tuned": ("Settings", "")}
    for measure, title, spec in (("accuracy", "Accuracy", ".0%"), ("auc", "AUC", ".2f")):
        for part in parts:
            first[f"{measure}_{part}"] = means[measure].xs(part, level="part")
            columns[f"{measure}_{part}"] = (f"{title}, {part}", spec)
    return [
        Section(
            "Each feature alone: Table A1",
            [
                "Each feature's AUC and, in brackets, its grade cluster. A star marks those "
                "chosen. Both are found on a target's training homes, so the clusters may differ "
                "from Figure 3's. A blank feature does not vary among those homes.",
                _feature_table(feature_aucs),
            ],
        ),
        Section(
            "Training, validation and test: Appendix B",
            [
                "Means over the splits, with the settings that equation 6 chose in the first. "
                "split_scores.csv has each split.",
                *(
                    Table(own.reset_index(), {"model": (str(target), "")} | columns)
                    for target, own in first.groupby("target", sort=False)
                ),
            ],
        ),
    ]


def _feature_table(aucs: pd.DataFrame) -> Table:
    cells = aucs["auc"].map("{:.2f}".format) + aucs["cluster"].map(" (C{})".format)
    cells += aucs["chosen"].map({True: " *", False: ""})
    # A target may have any name, "feature" too, so the columns go by number.
    numbers, targets = pd.factorize(aucs["target"])
    rows = cells.set_axis([aucs["feature"], numbers.astype(str)]).unstack()
    headings = {str(number): (str(target), "") for number, target in enumerate(targets)}
    table = rows.loc[aucs["feature"].unique()].reset_index()
    return Table(table, {"feature": ("Feature", "")} | headings)
