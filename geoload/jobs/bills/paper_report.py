"""The report and files of `--preset paper`, in the paper's order and under its numbers."""

import pandas as pd

from geoload.cluster.validity import elbow
from geoload.core.errors import count
from geoload.jobs.bills import paper_plots, plots
from geoload.jobs.bills.analysis import (
    CLASS,
    CUSTOMERS,
    HELD_OUT,
    KWH,
    METHOD,
    SHARES,
    SILHOUETTES,
    ClassAnalysis,
    count_columns,
    friedman,
    hidden_bills,
    loadings_table,
    scores_table,
    variance_held,
    why_k,
)
from geoload.jobs.bills.paper_experiment import (
    CUTS,
    EXAMPLES,
    WITH_GAPS,
    Experiment,
    classes_by_method,
)
from geoload.jobs.bills.screening import MONTHS
from geoload.report import Picture, Section, Table

Parts = list[str | Table | Picture]
LINES = f"Up to {paper_plots.MOST_LINES} customers from the lowest to the highest, and the mean."


def paper_files(analysis: ClassAnalysis, experiment: Experiment) -> dict[str, pd.DataFrame]:
    return {
        "minimum_bills.csv": experiment.minimum_bills,
        "duplicates.csv": experiment.duplicates,
        "imputation_statistics.csv": experiment.imputation_statistics,
        "method_classes.csv": classes_by_method(analysis),
        "class_confusions.csv": analysis.confusions.reset_index(),
    }


def paper_sections(
    billed: pd.DataFrame, analysis: ClassAnalysis, experiment: Experiment, k_given: bool
) -> list[Section]:
    """`billed` has the bills of the customers that were kept, with their gaps."""
    means = Table(classes_by_method(analysis), METHOD | CLASS | CUSTOMERS | KWH)
    return [
        Section("Bills: Figure 1, Tables 1 and 2", _bills(billed, experiment)),
        Section("Missing months: Table 3, Figures 2 to 5", _gaps(billed, analysis, experiment)),
        Section("Components: Figures 6 to 8", _components(analysis)),
        Section("k-means: Figures 9 to 14", _k_means(analysis, experiment, k_given)),
        Section("Ward: Figures 15 to 18", _ward(analysis, experiment)),
        Section("Self-organizing map: Figures 19 to 23", _som(analysis, experiment)),
        Section("Each method's classes", ["The customers' mean bills, in kWh a month.", means]),
        Section("Gradient boosting: Tables 4 to 6", _boosting(analysis)),
    ]


def _bills(billed: pd.DataFrame, experiment: Experiment) -> Parts:
    minimum, duplicates = experiment.minimum_bills, experiment.duplicates
    customer = {"meter_id": ("Customer", "")}
    months = {month: (month, ",.0f") for month in MONTHS if month in minimum}
    return [
        "Tables and figures have the numbers of the paper, and show your bills.",
        Picture(
            paper_plots.histograms(billed),
            "Figure 1. The bills before gaps are filled. The last bar holds all higher ones too.",
        ),
        "Table 1. Customers left out for always paying the minimum bill, in kWh."
        if len(minimum)
        else "Table 1 is empty: no customer always pays the minimum bill.",
        Table(minimum, customer | months),
        "Table 2. Customers with the same bills, in kWh. Each repeat is left out."
        if len(duplicates)
        else "Table 2 is empty: no customer repeats six or more bills of another.",
        Table(duplicates, customer | {"duplicate_of": ("Repeats", "")} | months),
    ]


def _gaps(billed: pd.DataFrame, analysis: ClassAnalysis, experiment: Experiment) -> Parts:
    gaps, fillings = len(experiment.mean_bills[WITH_GAPS]), experiment.fillings
    figures = {name: (heading, ",.2f") for name, (heading, _) in KWH.items()}
    columns = METHOD | {"subset": ("Subset", "")} | CUSTOMERS | figures | {"cv": ("CV", ".4f")}
    parts: Parts = [
        f"Gaps: {count(billed.isna().to_numpy().sum(), 'month')} of {count(gaps, 'customer')}.",
        "Table 3. The customers' mean bills under each way of filling them, in kWh a month. CV is "
        "the standard deviation over the mean.",
        Table(experiment.imputation_statistics, columns),
        friedman(analysis.imputations),
    ]
    if gaps:
        parts += [
            Picture(paper_plots.imputation_boxes(experiment.mean_bills), "Figure 2. Mean bills."),
            Picture(
                paper_plots.examples(billed.loc[fillings["mice"].index], fillings),
                "Figure 3. The three fillings, from the customer with the most gaps to one with "
                "the fewest.",
            ),
        ]
    else:
        parts.append("Figures 2 and 3 are not drawn: no month is missing, so none is filled.")
    repeating = billed.loc[experiment.repeating]
    fullest = repeating.count(axis=1).nlargest(EXAMPLES).index
    return [
        *parts,
        Picture(
            paper_plots.examples(repeating.loc[fullest], {}),
            f"Figure 4. Some of the {len(repeating) / len(billed):.1%} of customers that have two "
            "equal bills, to the whole kWh.",
        )
        if len(repeating)
        else "Figure 4 is not drawn: no customer has two equal bills.",
        Picture(paper_plots.all_series(analysis.kwh), f"Figure 5. The filled bills. {LINES}"),
        "The paper has no test of which filling is right, so geoload adds one.",
        *hidden_bills(analysis.imputations),
    ]


def _components(analysis: ClassAnalysis) -> Parts:
    parts = analysis.components
    return [
        Picture(
            paper_plots.months_and_plane(analysis.kwh, parts.scores),
            "Figure 6, left: Pearson's coefficients. Figure 7, right: the first two components of "
            "the standardized months.",
        ),
        Picture(
            paper_plots.variance(parts.explained, parts.scores), f"Figure 8. {variance_held(parts)}"
        ),
        loadings_table(analysis),
    ]


def _k_means(analysis: ClassAnalysis, experiment: Experiment, k_given: bool) -> Parts:
    sweep, k = analysis.clusters.sweep, analysis.clusters.k
    bend = sweep.index[elbow(sweep["sse"].to_numpy())]
    lacking = [str(k) for k in CUTS if k not in experiment.cuts]
    return [
        why_k(k, k_given) + (f" The elbow lies at {bend}." if k_given else ""),
        f"Too few customers differ to draw {' or '.join(lacking)} classes." if lacking else "",
        Picture(
            plots.choice_of_k(sweep, k),
            "Figure 12, left: the elbow. Figures 9 and 19, right: the mean silhouettes. The "
            "upright line marks k.",
        ),
        _silhouettes(analysis, experiment, "k-means", "Figures 11 and 13 over Figure 10"),
        _profiles(analysis, "k-means", "Figure 14"),
    ]


def _ward(analysis: ClassAnalysis, experiment: Experiment) -> Parts:
    sizes = {
        k: cut.labels["ward"].value_counts().sort_index() for k, cut in experiment.cuts.items()
    }
    return [
        Picture(
            paper_plots.cut_tree(analysis.clusters.tree, sizes),
            "Figures 15 and 16. The top of the dendrogram, and the levels at which it is cut.",
        ),
        _silhouettes(analysis, experiment, "ward", "Figure 17"),
        _profiles(analysis, "ward", "Figure 18"),
    ]


def _som(analysis: ClassAnalysis, experiment: Experiment) -> Parts:
    return [
        "Figure 19 shares a picture with Figure 9, above.",
        Picture(
            paper_plots.maps(experiment.maps, analysis.clusters.labels["som"]),
            "Figure 20, left: the U-matrix, where dark cells part unlike customers. Figure 21, "
            "right: the customers' best matching cells, in the colour of their final class. A "
            "larger dot has more customers.",
        ),
        _silhouettes(analysis, experiment, "som", "Figure 22"),
        _profiles(analysis, "som", "Figure 23"),
    ]


def _silhouettes(
    analysis: ClassAnalysis, experiment: Experiment, method: str, figures: str
) -> Picture:
    cuts = {
        f"k = {k}: silhouette {cut.silhouettes[method].mean():.3f}": cut
        for k, cut in experiment.cuts.items()
    }
    labels = pd.DataFrame({title: cut.labels[method] for title, cut in cuts.items()})
    widths = pd.DataFrame({title: cut.silhouettes[method] for title, cut in cuts.items()})
    drawn = plots.methods(analysis.components.scores, labels, widths)
    return Picture(drawn, f"{figures}. {SILHOUETTES}")


def _profiles(analysis: ClassAnalysis, method: str, figure: str) -> Picture:
    drawn = paper_plots.class_series(analysis.kwh, analysis.clusters.labels[method])
    return Picture(drawn, f"{figure}. The bills of each class. {LINES}")


def _boosting(analysis: ClassAnalysis) -> Parts:
    by_class = analysis.benchmark.by_class.reset_index().sort_values("class", kind="stable")
    placed = analysis.confusions
    return [
        HELD_OUT,
        "Table 4. Precision, recall and F1 are means over the classes, weighted by their size.",
        scores_table(analysis),
        "Table 5. The scores of each class. A blank had no held-out customer to count.",
        Table(by_class, CLASS | METHOD | SHARES | count_columns("tested")),
        "Table 6. The held-out customers of each class, by where boosting placed them.",
        Table(placed.reset_index(), METHOD | CLASS | count_columns(*placed)),
    ]
