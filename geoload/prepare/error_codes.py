"""Tell the number that a meter writes for "no reading" from a steady load."""

import numpy as np

LONG_CODES = np.array(
    [99_999, 999_999, *(2**bits - less for bits in (15, 16, 24, 31, 32) for less in (1, 2))]
)
"""What a full register shows. No load matches so many digits but by a rare chance."""

SHORT_CODES = np.array([99, 255, 999, 9_999, 8_888])

ROUNDING = 3e-7
"""How far a change of unit can move a float32."""

VARIED = 24
"""A meter with this many distinct values has a restless load of its own."""


def is_code(high: np.ndarray, per_hour: int, varied: bool) -> np.ndarray:
    """Mark the error codes among a meter's `high` absolute readings in kW.

    A real load comes on top of the rest, and wavers. So on a `varied` meter, one value of five
    digits or more that repeats exactly is a code too, whatever its digits.
    """
    values, which, repeats = np.unique(high.astype(float), return_inverse=True, return_counts=True)
    before = np.append(0, repeats.cumsum())
    near = before[values.searchsorted(values * 1.05)] - before[values.searchsorted(values / 1.05)]
    exact = repeats >= 0.9 * near
    # The file held power or energy per interval, with any prefix.
    digits = _leading_digits(np.stack([values, values / per_hour]))
    is_round = (np.abs(digits.round(3) / digits - 1) < ROUNDING).any(axis=0)
    odd = varied & (repeats >= 3) & ~is_round
    return (_spell(digits, LONG_CODES) | exact & (_spell(digits, SHORT_CODES) | odd))[which]


def _leading_digits(values: np.ndarray) -> np.ndarray:
    return values / 10 ** np.floor(np.log10(values))


def _spell(digits: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (np.abs(digits[..., np.newaxis] / _leading_digits(codes) - 1) < ROUNDING).any(
        axis=(0, 2)
    )
