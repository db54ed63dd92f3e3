"""The temperature at each of several weather stations."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd


@dataclass(frozen=True, eq=False)
class Stations:
    """The temperature at two or more weather stations.

    Attributes
    ----------
    temperature
        A row per hour and a column per station. A station's gap is filled from the others, with
        its usual offset, so an hour is unknown for all or for none.
    points
        Where they stand, indexed like those columns. None unless that is known of all.
    """

    temperature: pd.DataFrame
    points: gpd.GeoSeries | None = None
