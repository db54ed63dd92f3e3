"""Power and energy in the unit that fits."""


def quantity(kilo: float, unit: str) -> str:
    """Write kW or kWh with three digits or more, and the prefix that fits.

    >>> quantity(0.456, "W"), quantity(1284.2, "W"), quantity(315_382_715, "Wh")
    ('0.456 kW', '1.28 MW', '315 GWh')
    >>> quantity(13_923_565_248, "Wh"), quantity(999.7, "W")
    ('13.9 TWh', '1 MW')
    """
    prefix, divisor = prefix_for(kilo)
    value = kilo / divisor
    digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{digits} {prefix}{unit}"


def prefix_for(kilo: float) -> tuple[str, int]:
    """Return the prefix that fits a figure in kW or kWh, and what to divide the figure by."""
    step = sum(abs(kilo) >= 999.5 * 1000**below for below in range(3))
    return "kMGT"[step], 1000**step
