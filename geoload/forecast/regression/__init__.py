"""Each meter's load as a function of the calendar and the weather, learnt from years."""
