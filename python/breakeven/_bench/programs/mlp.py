"""A classifier with one hidden layer, trained by gradient descent."""

from typing import Any

import numpy as np


def run(sample_count: int, steps: int) -> Any:
    feature_count, class_count = 32, 10
    hidden_count = min(256, sample_count)
    rng = np.random.default_rng(3)
    x = rng.standard_normal((sample_count, feature_count), dtype=np.float32)
    labels = np.argmax(x[:, :class_count], axis=1)
    w1 = 0.1 * rng.standard_normal((feature_count, hidden_count), dtype=np.float32)
    w2 = 0.1 * rng.standard_normal((hidden_count, class_count), dtype=np.float32)
    b1 = np.zeros(hidden_count, dtype=np.float32)
    b2 = np.zeros(class_count, dtype=np.float32)
    rows = np.arange(sample_count)
    losses = []
    for _ in range(steps):
        hidden = np.tanh(x @ w1 + b1)
        scores = hidden @ w2 + b2
        exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities = exponentials / exponentials.sum(axis=1, keepdims=True)
        losses.append(-np.log(probabilities[rows, labels]).mean())

        d_scores = probabilities.copy()
        d_scores[rows, labels] -= 1
        d_scores /= sample_count
        d_hidden = (d_scores @ w2.T) * (1 - hidden**2)
        w2 -= 0.5 * (hidden.T @ d_scores)
        b2 -= 0.5 * d_scores.sum(axis=0)
        w1 -= 0.5 * (x.T @ d_hidden)
        b1 -= 0.5 * d_hidden.sum(axis=0)
    return np.array(losses)
