"""The result of `geoload households`: its findings, files and report."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.households import paper_report
from geoload.jobs.households.class_scores import MEASURES
from geoload.jobs.households.feature_selection import GRADE_CLUSTERS
from geoload.jobs.households.grade import Grades
from geoload.jobs.households.grade_plots import over_representation_maps, rho_curves
from geoload.jobs.households.learning import FOLDS, MAJORITY, Classification
from geoload.jobs.households.plots import confusion_panels, score_bars
from geoload.jobs.households.settings import HouseholdsSettings
from geoload.jobs.readings_report import left_out_sections
from geoload.report import Picture, Section, Table

SCORES = {
    "model": ("Model", ""),
    "auc": ("AUC", ".2f"),
    "auc_sd": ("±", ".2f"),
    "accuracy": ("Accuracy", ".0%"),
    "sensitivity": ("Sensitivity", ".0%"),
    "specificity": ("Specificity", ".0%"),
}
CLASSES = {
    "class": ("Class", ""),
    "surveyed": ("Surveyed", ","),
    "predicted": ("Likeliest for", ","),
    "expected": ("Expected number", ",.0f"),
}
SELECTED = {"features": ("Chosen by", ""), "feature": ("Feature", ""), "auc": ("AUC alone", ".2f")}
FLATTERING = Finding(
    "best_of_nine",
    "The best of nine pairings is a slightly flattering figure, since the same test homes "
    "chose it. Expect a little less on new homes.",
)


@dataclass(frozen=True, eq=False, repr=False)
class HouseholdStudy(Result):
    """The homes' `features`, `grades` and `clusters`, and the `targets` as they were classified.

    With `--preset paper`, `aggregated` has a week of the load of ever larger groups of homes.
    """

    settings: HouseholdsSettings
    features: pd.DataFrame
    grades: Grades
    clusters: pd.Series
    targets: dict[str, Classification]
    excluded: pd.DataFrame
    notes: tuple[Finding, ...]
    aggregated: pd.DataFrame | None = None

    @property
    def scores(self) -> pd.DataFrame:
        """A row per target and model, the best first, with the majority class."""
        return self._joined("scores")

    @property
    def selected(self) -> pd.DataFrame:
        """The features that each way of selection chose, with their AUC."""
        return self._joined("selected")

    @property
    def predictions(self) -> pd.DataFrame:
        """A row per target and home without an answer, with the likeliest class."""
        every = self.probabilities
        best = every[every.pop("predicted")].rename(columns={"class": "predicted"})
        trusted = {target: found.beats_chance for target, found in self.targets.items()}
        return best.assign(beats_chance=best["target"].map(trusted)).reset_index(drop=True)

    @property
    def probabilities(self) -> pd.DataFrame:
        """A row per target, home without an answer, and class."""
        return self._joined("predictions")

    def _joined(self, part: str) -> pd.DataFrame:
        tables = {target: getattr(found, part) for target, found in self.targets.items()}
        return pd.concat(tables, names=["target"]).reset_index("target").reset_index(drop=True)

    def contents(self) -> Contents:
        excluded, targets = self.excluded, self.targets
        findings = [_finding(target, one) for target, one in targets.items()]
        findings.append(FLATTERING)
        if len(excluded):
            text = f"Set aside: {count(len(excluded), 'meter')}; excluded.csv says why."
            findings.append(Finding("meters_excluded", text, meters=len(excluded)))
        features = pd.concat([self.clusters, self.features], axis=1).rename_axis("meter_id")
        contents = Contents(
            title="Household characteristics",
            findings=findings,
            sections=[
                *(_target_section(target, one, self) for target, one in targets.items()),
                _grade_section(self),
                *left_out_sections(excluded),
                *([Section("Notes on the input", self.notes)] if self.notes else []),
            ],
            summary={
                "homes": len(features),
                "excluded": len(excluded),
                "rho": self.grades.rho,
                "clusters": self.clusters.nunique(),
                "targets": {target: _summary(one) for target, one in targets.items()},
                "reading_notes": self.notes,
            },
            files={
                "predictions.csv": self.predictions,
                "probabilities.csv": self.probabilities.drop(columns="predicted"),
                "scores.csv": self.scores,
                "confusions.csv": _confusion_rows(targets),
                "selected.csv": self.selected,
                "features.csv": features.reset_index(),
                "excluded.csv": excluded,
            },
        )
        return contents if self.aggregated is None else self._with_paper(contents, self.aggregated)

    def _with_paper(self, contents: Contents, week: pd.DataFrame) -> Contents:
        sizes = {target: found.sizes for target, found in self.targets.items()}
        classes = pd.concat(sizes, names=["target", "class"]).to_frame("homes")
        classes["share"] = classes["homes"] / classes.groupby("target")["homes"].transform("sum")
        files = {
            "scaled_features.csv": paper_report.scaled_features(self.features),
            "survey_classes.csv": classes.reset_index(),
            "feature_aucs.csv": self._joined("feature_aucs"),
            "split_scores.csv": self._joined("split_scores"),
        }
        table_2, table_3, aucs, splits = files.values()
        learnt = len(self.targets)
        sections = [
            paper_report.comparison_section(self.scores, self.settings.repeats),
            paper_report.data_section(week, table_2, table_3),
            contents.sections[learnt],
            *contents.sections[:learnt],
            *paper_report.appendix_sections(aucs, splits),
            *contents.sections[learnt + 1 :],
        ]
        return replace(contents, sections=sections, files={**contents.files, **files})


def _finding(target: str, found: Classification) -> Finding:
    best, majority = found.best, found.scores.iloc[-1]
    verdict = (
        f"Predicted for {count(found.predicted.sum(), 'home')} without an answer."
        if found.beats_chance
        else f"With a survey of this size, an AUC under {found.chance_auc:.2f} may be luck: "
        "do not rely on these predictions."
    )
    if found.beats_chance and found.survey_differs:
        verdict += (
            " Those are classed very differently from the surveyed homes: check that the survey "
            "stands for them, and lacks no class."
        )
    text = (
        f"{target}, from {count(found.sizes.sum(), 'surveyed home')}: the best AUC is "
        f"{best['auc']:.2f} ({best['model']}), where guessing gives 0.5. It is right for "
        f"{best['accuracy']:.0%} of unseen homes; always naming the commonest class, for "
        f"{majority['accuracy']:.0%}. {verdict}"
    )
    code = "target_predicted" if found.beats_chance else "target_not_predictable"
    return Finding(code, text, target=target, auc=best["auc"], survey_differs=found.survey_differs)


def _summary(found: Classification) -> dict[str, Any]:
    return found.best[["model", *MEASURES]].to_dict() | {
        "tuned": found.tuned,
        "classes": found.sizes.to_dict(),
        "expected": found.expected.round(1).to_dict(),
        "majority_accuracy": found.scores.iloc[-1]["accuracy"],
        "chance_auc": found.chance_auc,
        "beats_chance": found.beats_chance,
        "survey_differs": found.survey_differs,
    }


def _confusion_rows(targets: dict[str, Classification]) -> pd.DataFrame:
    cells = {
        (target, model): counts.stack()
        for target, one in targets.items()
        for model, counts in one.confusions.items()
    }
    names = ["target", "model", "class", "predicted"]
    return pd.concat(cells).rename_axis(names).rename("tests").reset_index()


def _target_section(target: str, found: Classification, study: HouseholdStudy) -> Section:
    sizes, paper = found.sizes, study.settings.preset == "paper"
    classes = pd.DataFrame(
        {"surveyed": sizes, "predicted": found.predicted, "expected": found.expected}
    )
    testing = "A random 30% of the homes" if paper else f"Each of {FOLDS} parts of the survey"
    positive = f'are those of "{sizes.index[1]}"' if len(sizes) == 2 else "average the classes"
    pairings = {model: counts for model, counts in found.confusions.items() if model != MAJORITY}
    return Section(
        f"Learning {target}",
        [
            f"{testing} was held out as a test, in {count(study.settings.repeats, 'round')}. "
            "Scaling, the choice of features and tuning saw only the other homes. AUC is the "
            "chance that a home of a class is ranked above a home outside it. Sensitivity and "
            f"specificity {positive}.",
            Picture(
                score_bars(found.scores),
                "Means over the tests, with one standard deviation if there are several. The "
                "dotted line is the score of always naming the commonest class.",
            ),
            Table(found.scores, SCORES),
            Picture(
                confusion_panels(pairings),
                "Confusion matrices: the share of each true class (rows) that was given each "
                "class (columns).",
            ),
            f"The predictions come from {found.best['model']} ({found.tuned}). Their "
            "probabilities are calibrated on the test homes, and add up to the expected number. "
            "They hold as far as the surveyed homes are like the others, and can name only these "
            "classes.",
            Table(classes.rename_axis("class").reset_index(), CLASSES),
            ("Appendix C. " if paper else "")
            + "These features were chosen on the survey itself, so their AUC is no test.",
            Table(found.selected, SELECTED),
        ],
    )


def _grade_section(study: HouseholdStudy) -> Section:
    grades, homes = study.grades, study.clusters
    paper = study.settings.preset == "paper"
    features = grades.clusters("columns", GRADE_CLUSTERS if paper else None)
    of_maps, of_curves = ("Figures 2 and 3. ", "Figure 4. ") if paper else ("", "")
    maps = over_representation_maps(grades, homes, features)
    curves = rho_curves(grades, homes.nunique(), features.nunique())
    clusters = study.features["mean_kw"].groupby(homes).agg(["size", "median"]).reset_index()
    columns = {"cluster": ("Cluster", ""), "size": ("Homes", ","), "median": ("Median kW", ",.2f")}
    return Section(
        "Grade analysis: Figures 2 to 4" if paper else "Grade analysis",
        [
            f"Without the survey, {count(len(homes), 'home')} and their features are ordered so "
            f"that like stands beside like. The two orders agree with a rho* of {grades.rho:.2f}.",
            Picture(
                maps,
                f"{of_maps}Dark cells are features that a home has more of than its fair share. "
                "The brackets count each cluster's features.",
            ),
            Picture(
                curves,
                f"{of_curves}The rho* that each number of clusters keeps. The ring is the choice.",
            ),
            Table(clusters, columns),
        ],
    )
