"""Round values to mark on a plot's axes, with their words."""

import math
from datetime import datetime, timedelta

Tick = tuple[float, str]

LEAST_LATENCY = 1e-5
_DAY = 86_400
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, _DAY)


def latency_ticks(low: float, high: float, most: int) -> list[Tick]:
    """For a logarithmic axis, in seconds. The first and the last enclose the values."""
    low, high = max(low, LEAST_LATENCY) / 1.05, max(high, LEAST_LATENCY) * 1.05
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in ((1, 2, 5), (1, 3), (1,)):
        values = [digit * 10.0**power for power in powers for digit in digits]
        first, last = max(each for each in values if each <= low), min(each for each in values if each >= high)
        values = [each for each in values if first <= each <= last]
        if len(values) <= most:
            break
    return [(each, f"{each * 1000:g} ms" if each < 1 else f"{each:,g} s") for each in values]


def time_ticks(start: float, end: float, most: int) -> list[Tick]:
    """Round by the local clock. A midnight is marked with its date."""
    least = (end - start) / max(most, 1)
    step = next((each for each in _TIME_STEPS if each >= least), math.ceil(least / _DAY) * _DAY)
    begun = datetime.fromtimestamp(start)
    midnight = begun.replace(hour=0, minute=0, second=0, microsecond=0)
    at = midnight + timedelta(seconds=math.ceil((begun - midnight).total_seconds() / step) * step)
    ticks = []
    while at.timestamp() <= end:
        clock = f"{at:%H:%M:%S}" if step < 60 else f"{at:%H:%M}"
        ticks.append((at.timestamp(), clock if at.hour or at.minute or at.second else f"{at.day} {at:%b}"))
        at += timedelta(seconds=step)
    return ticks
