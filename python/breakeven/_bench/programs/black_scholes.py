"""The value of a book of European options, as the market moves."""

from typing import Any

import numpy as np


def normal_cdf(x: Any) -> Any:
    """A polynomial approximation, good to 1e-7."""
    k = 1 / (1 + 0.2316419 * np.abs(x))
    series = k * (
        0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
    )
    tail = np.exp(-0.5 * x * x) / np.sqrt(2 * np.pi) * series
    return np.where(x > 0, 1 - tail, tail)


def prices(spot: Any, strike: Any, years: Any, rate: float, volatility: float) -> Any:
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted


def run(option_count: int, steps: int) -> Any:
    rng = np.random.default_rng(5)
    spot = rng.uniform(5, 30, option_count)
    strike = rng.uniform(1, 100, option_count)
    years = rng.uniform(0.25, 10, option_count)
    values = []
    for step in range(steps):
        call, put = prices(spot * (1 + 0.01 * step), strike, years, 0.02, 0.3)
        values.append((call.mean(), put.mean()))
    return np.array(values)
