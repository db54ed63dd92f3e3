"""Three ways to fill missing months, and how they compare."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import friedmanchisquare
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

METHODS = ("mean", "median", "mice")
BASELINE = "month's mean (baseline)"
MOST_ROWS = 10_000
HIDDEN_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Imputations:
    """`table` has each method's yearly means and its error on `hidden` bills.

    `friedman_p` compares the yearly means of the customers with gaps; NaN if they are too few.
    """

    table: pd.DataFrame
    hidden: int
    friedman_p: float


def impute(kwh: pd.DataFrame, method: str = "mice", seed: int = 0) -> pd.DataFrame:
    """Fill gaps with the customer's own mean or median, or by chained equations."""
    gaps = kwh.isna().any(axis=1)
    if method == BASELINE or not gaps.any():
        return kwh.fillna(kwh.mean())
    if method != "mice":
        return kwh.where(kwh.notna(), kwh.agg(method, axis=1), axis=0)
    # In kWh, a few shops would set the equations of all homes. This is a logarithm that takes zero.
    unit_kwh = np.nanmedian(kwh.where(kwh > 0)) / 2
    logs = np.arcsinh(kwh / unit_kwh)
    chain = IterativeImputer(min_value=np.nanmin(logs), keep_empty_features=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Ten rounds is the usual recipe.
        chain.fit(np.array(_sample(logs, seed)))
    filled = unit_kwh * np.sinh(chain.transform(np.array(logs[gaps])))
    return kwh.fillna(pd.DataFrame(filled, kwh.index[gaps], kwh.columns))


def compare_imputations(kwh: pd.DataFrame, seed: int = 0) -> Imputations:
    """Compare the methods by the Friedman test, and on known bills that are hidden from them."""
    kwh = _sample(kwh, seed)
    hide = kwh.notna() & (np.random.default_rng(seed).random(kwh.shape) < HIDDEN_SHARE)
    hide.loc[hide.sum(axis=1) == kwh.count(axis=1)] = False
    yearly = pd.DataFrame({name: impute(kwh, name, seed).mean(axis=1) for name in METHODS})
    guesses = {name: impute(kwh.mask(hide), name, seed) - kwh for name in (*METHODS, BASELINE)}
    errors = pd.DataFrame({name: off.to_numpy()[hide.to_numpy()] for name, off in guesses.items()})
    table = pd.DataFrame({"mae_kwh": errors.abs().mean(), "rmse_kwh": (errors**2).mean() ** 0.5})
    table = table.join(yearly.agg(["mean", "std", "median"]).T.add_suffix("_kwh"))
    differing = yearly[np.ptp(yearly.to_numpy(), axis=1) > 1e-9]
    p = friedmanchisquare(*differing.to_numpy().T).pvalue if len(differing) >= 5 else np.nan
    return Imputations(table.rename_axis("method"), len(errors), float(p))


def _sample(kwh: pd.DataFrame, seed: int) -> pd.DataFrame:
    return kwh.sample(MOST_ROWS, random_state=seed) if len(kwh) > MOST_ROWS else kwh
