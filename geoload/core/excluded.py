"""The table in which every step records the meters that it leaves out, and why."""

import pandas as pd

COLUMNS = ["meter_id", "stage", "reason"]


def exclude(stage: str, reasons: pd.Series) -> pd.DataFrame:
    """List the meters that have a reason. `reasons` is indexed by meter id; null means kept."""
    given = reasons.dropna()
    table = {"meter_id": given.index, "stage": stage, "reason": given.to_numpy()}
    return pd.DataFrame(table, columns=COLUMNS).astype("str")


def first_reasons(*tables: pd.DataFrame) -> pd.DataFrame:
    """Join tables of excluded meters so that each meter stands once, with its earliest reason."""
    joined = pd.concat([exclude("", pd.Series(dtype="str")), *tables])
    return joined.drop_duplicates("meter_id").reset_index(drop=True)
