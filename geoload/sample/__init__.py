"""Synthetic data with a planted truth: the sample city, and larger cities without readings."""

from geoload.sample.city import SampleCity, sample_city
from geoload.sample.street import sample_street

__all__ = ["SampleCity", "sample_city", "sample_street"]
