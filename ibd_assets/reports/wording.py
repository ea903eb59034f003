"""Numbers and names as a reader sees them."""

import re
from typing import NamedTuple

CHANCE = 0.5
UNDEFINED = "–"
NOT_INDEPENDENT = "not independent"

_MODELS = {"main": "Main model", "covariates": "Covariates alone"}
_LEARNERS = {
    "lda": "LDA",
    "forest": "random forest",
    "net": "neural net",
    "knn": "nearest neighbours",
}


class Interval(NamedTuple):
    """A value with its 95% interval. Any part may be undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def above(self, threshold: float) -> bool:
        return self.low is not None and self.low > threshold

    def below(self, threshold: float) -> bool:
        return self.high is not None and self.high < threshold


def decimal(value: float) -> str:
    return (f"{value:z.2f}" if abs(value) < 1000 else f"{value:z,.0f}").replace("-", "−")


def precise(value: float) -> str:
    """Three significant digits, for quantities of any size."""
    return (f"{value:z.3g}" if abs(value) < 999 else f"{value:,.0f}").replace("-", "−")


def p_value(value: float) -> str:
    """Never rounded across 0.05."""
    digits = next((n for n in range(2, 7) if (float(f"{value:.{n}g}") < 0.05) == (value < 0.05)), 2)
    return f"{value:.{digits}g}" if value >= 0.001 else f"{value:.1e}".replace("-", "−")


def auc(value: float) -> str:
    """A value just above chance gets the digits that show it, since verdicts turn on that."""
    digits = next((n for n in range(2, 7) if round(value, n) > CHANCE), 2)
    return f"{value:.{digits}f}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def count(number: float) -> str:
    """Counts that are averaged over repeats need not be whole."""
    return f"{number:,.1f}".removesuffix(".0")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def auc_with_interval(estimate: Interval) -> str:
    value, low, high = estimate
    if value is None:
        return "undefined"
    if low is None or high is None:
        return f"{auc(value)} (no interval)"
    return f"{auc(value)} (95% CI {auc(low)} to {auc(high)})"


def model_name(model: str) -> str:
    if panel := re.fullmatch(r"panel_(\d+)(?:_(.+))?", model):
        size, learner = panel.groups()
        return f"Panel of {size}" + (f", {_LEARNERS.get(learner, learner)}" if learner else "")
    return _MODELS.get(model, model)
