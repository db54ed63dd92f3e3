from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

from geoload.core.errors import InputError
from geoload.jobs.households.grade import grade_analysis
from geoload.jobs.households.grade_plots import over_representation_maps, rho_curves


def rho(table):
    """Equations 1 and 2 of the paper, cell by cell."""
    p = np.asarray(table) / np.asarray(table).sum()
    row = [p[:i].sum() + p[i].sum() / 2 for i in range(p.shape[0])]
    column = [p[:, :s].sum() + p[:, s].sum() / 2 for s in range(p.shape[1])]
    return 3 * sum(v * (2 * row[i] - 1) * (2 * column[s] - 1) for (i, s), v in np.ndenumerate(p))


def noise(rows, columns):
    table = pd.DataFrame(np.random.default_rng(1).random((rows, columns)))
    return (table - table.min()) / (table.max() - table.min())


@pytest.mark.parametrize("rows", [40, 1500])
def test_a_shuffled_band_matrix_is_put_back_in_order(rows):
    distance = np.linspace(0, 1, rows)[:, np.newaxis] - np.linspace(0, 1, 15)
    band = pd.DataFrame(np.exp(-((distance / 0.15) ** 2)))
    grades = grade_analysis(band.sample(frac=1, random_state=0).sample(15, axis=1, random_state=1))
    way = 1 if grades.columns[0] == 0 else -1
    assert list(grades.columns[::way]) == list(range(15))
    assert list(grades.rows[::way]) == list(range(rows))


def test_rho_is_the_best_of_all_orders():
    table = noise(4, 4)
    orders = list(permutations(range(4)))
    best = max(rho(table.to_numpy()[np.ix_(r, c)]) for r in orders for c in orders)
    grades = grade_analysis(table)
    assert grades.rho == pytest.approx(best)
    assert rho(table.loc[grades.rows, grades.columns]) == pytest.approx(best)


def test_clusters_are_the_best_of_all_adjacent_groups():
    table = noise(9, 5)
    grades = grade_analysis(table)
    ordered = table.loc[grades.rows, grades.columns].to_numpy()
    best = max(rho(np.add.reduceat(ordered, [0, *cuts])) for cuts in combinations(range(1, 9), 2))
    assert grades.rho_curve("rows")[3] == pytest.approx(best)
    assert rho(table.groupby(grades.clusters("rows", 3)).sum()[grades.columns]) == pytest.approx(
        best
    )


@pytest.mark.parametrize("groups", [2, 3, 5])
def test_the_curve_finds_the_number_of_planted_groups(groups):
    grades = grade_analysis(pd.DataFrame(np.kron(np.eye(groups), np.ones((6, 3)))))
    assert grades.clusters("rows").value_counts().tolist() == [6] * groups
    assert grades.clusters("columns").value_counts().tolist() == [3] * groups


def test_the_papers_sample_table_has_the_over_representation_worked_by_hand():
    # Table 2 scales to [[0, 0, 1], [1, 1, 0], [28/41, 4/5, 18/29]].
    table = pd.DataFrame([[0.23, 0.57, 0.85], [0.64, 0.77, 0.27], [0.51, 0.73, 0.63]])
    total = 3.8 + 28 / 41 + 18 / 29
    ratios = grade_analysis(table).over_representation(ordered=False)
    assert ratios.loc[1].tolist() == pytest.approx([total / 2 / (69 / 41), total / 2 / 1.8, 0])


def test_constant_and_empty_columns_change_nothing():
    table = noise(20, 5)
    grades = grade_analysis(table.assign(constant=0.1, empty=np.nan))
    assert grades.rho == pytest.approx(grade_analysis(table).rho)
    assert len(grades.clusters("columns", 4)) == 7
    assert grade_analysis(table * 0).clusters("rows").tolist() == [1] * 20
    with pytest.raises(InputError, match="at least one row"):
        grade_analysis(table[:0])


def test_the_plots_show_the_cuts_and_the_curve():
    grades = grade_analysis(noise(900, 6))
    figure = over_representation_maps(
        grades, grades.clusters("rows", 4), grades.clusters("columns", 1)
    )
    assert len(figure.axes[1].lines) == 3
    line = rho_curves(grades, 4, 1).axes[1].lines[0]
    assert line.get_ydata()[-1] == pytest.approx(grades.rho)
