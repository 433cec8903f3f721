"""95% confidence intervals. Each value stands for one task, since repeats of a task are not independent."""

from collections.abc import Sequence
from math import hypot, sqrt
from statistics import fmean, stdev

from msgspec import Struct

_Z = 1.96
_STUDENT = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)  # By degrees of freedom, from 1.


class IntervalEstimate(Struct):
    """The bounds are None when one task is all there is to go by."""

    value: float
    low: float | None = None
    high: float | None = None


def rate(shares: Sequence[float]) -> IntervalEstimate:
    return IntervalEstimate(*_wilson(shares))


def gain(shares: Sequence[float], control: Sequence[float]) -> IntervalEstimate:
    """Returns the difference from the control, with Newcombe's interval.

    It takes no credit for the tasks being the same, so it errs on the wide side.
    """
    (ours, our_low, our_high), (theirs, their_low, their_high) = _wilson(shares), _wilson(control)
    value = ours - theirs
    return IntervalEstimate(
        value, value - hypot(ours - our_low, their_high - theirs), value + hypot(our_high - ours, theirs - their_low)
    )


def mean(amounts: Sequence[float]) -> IntervalEstimate:
    """Returns the mean with Student's interval, for amounts that cannot be negative."""
    value, freedom = fmean(amounts), len(amounts) - 1
    if not freedom:
        return IntervalEstimate(value)
    spread = _STUDENT[freedom - 1] if freedom <= len(_STUDENT) else _Z + 2.6 / freedom
    margin = spread * stdev(amounts) / sqrt(len(amounts))
    return IntervalEstimate(value, max(0, value - margin), value + margin)


def _wilson(shares: Sequence[float]) -> tuple[float, float, float]:
    """Returns the share with Wilson's interval, which does not shrink to nothing when every run passes."""
    share, size = fmean(shares), len(shares)
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = _Z * sqrt(share * (1 - share) / size + pull / size / 4) / (1 + pull)
    return share, max(0, min(share, centre - margin)), min(1, max(share, centre + margin))
