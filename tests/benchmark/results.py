from statistics import median
from typing import NamedTuple

# A process of a second or less varies by a third between turns, so a median of five would raise false alarms.
MANY = 15


class Result(NamedTuple):
    name: str
    ours: float
    theirs: float
    unit: str
    target: float

    @property
    def more_is_better(self):
        return self.unit == "runs/s"

    @property
    def holds(self):
        ratio = self.ours / self.theirs
        return ratio >= self.target if self.more_is_better else ratio <= self.target

    def __str__(self):
        ours, theirs = (f"{value:,.{int(value < 100)}f} {self.unit}" for value in (self.ours, self.theirs))
        target = f"{'≥' if self.more_is_better else '≤'} {self.target:g}×"
        ratio = f"{self.ours / self.theirs:.2f}×"
        return f"| {self.name} | {ours} | {theirs} | {ratio} | {target} | {'yes' if self.holds else 'NO'} |"


def alternately(*measures, rounds=5):
    """Each measure's median, taken in turns so that a busy moment falls on all alike."""
    return [median(values) for values in zip(*([each() for each in measures] for _ in range(rounds)), strict=True)]
