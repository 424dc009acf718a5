"""Seeded programs of views, writes and exact arithmetic must leave the same bits as in NumPy."""

import operator
import random

import numpy as np
import pytest
from oracle import assert_same, ordinary

import breakeven as be
from breakeven._core import _testing

DTYPES = ["int16", "int64", "float32", "float64"]


class Program:
    """Applies each random step to our arrays and to NumPy's, which alias in the same way."""

    def __init__(self, seed, side):
        self.random = random.Random(seed)
        self.pairs = []
        self.numpy_views = []
        for index in range(3):
            a = ordinary((side, side), self.random.choice(DTYPES), seed + index)
            self.pairs.append((be.asarray(a), a))

    def pick(self):
        return self.random.choice(self.pairs)

    def window(self, pair, shape):
        """Returns a random view of a matrix, with `shape` or lengths that broadcast to it."""
        index = []
        for length, wanted in zip(pair[1].shape, shape, strict=True):
            count = wanted if wanted <= length else 1
            step = self.random.choice([1, 1, 2]) if 2 * count <= length else 1
            start = self.random.randint(0, length - (count - 1) * step - 1)
            index.append(slice(start, start + (count - 1) * step + 1, step))
        flip = self.random.choice([np.s_[:], np.s_[:], np.s_[::-1], np.s_[:, ::-1]])
        return tuple(array[tuple(index)][flip] for array in pair)

    def operand_for(self, pair):
        if self.random.random() < 0.25:
            return (self.random.randint(-3, 3),) * 2
        return self.window(self.pick(), pair[1].shape)

    def view(self):
        pair = self.pick()
        shape = [self.random.randint((length + 1) // 2, length) for length in pair[1].shape]
        self.pairs.append(self.window(pair, shape))

    def transpose(self):
        self.pairs.append(tuple(array.T for array in self.pick()))

    def combine(self):
        apply = self.random.choice([operator.add, operator.sub, operator.mul])
        pair = self.pick()
        self.pairs.append(tuple(map(apply, pair, self.operand_for(pair))))

    def select(self):
        x, a = pair = self.pick()
        y, b = self.operand_for(pair)
        self.pairs.append((be.where(x > y, x, -x), np.where(a > b, a, -a)))

    def reduce(self):
        axis = self.random.randrange(2)
        self.pairs.append(tuple(x - x.max(axis=axis, keepdims=True) for x in self.pick()))

    def copy(self):
        self.pairs.append(tuple(array.copy() for array in self.pick()))

    def write(self):
        pair = self.pick()
        source = self.operand_for(pair)
        if not np.can_cast(np.result_type(pair[1], source[1]), pair[1].dtype, "same_kind"):
            return
        apply = self.random.choice([operator.iadd, operator.isub, None])
        for target, value in zip(pair, source, strict=True):
            if apply is None:
                target[...] = value
            else:
                apply(target, value)

    def write_element(self):
        x, a = self.pick()
        index = tuple(self.random.randrange(length) for length in a.shape)
        x[index] = a[index] = self.random.randint(-9, 9)

    def write_through_numpy(self):
        x, a = self.pick()
        self.numpy_views.append((np.asarray(x), a))
        for array in self.random.choice(self.numpy_views):
            array[0] += 1
        if self.random.random() < 0.7:
            self.numpy_views.clear()

    def evaluate(self):
        self.random.choice([be.eval, be.eval_async])(self.pick()[0])

    def drop(self):
        if len(self.pairs) > 2:
            self.pairs.pop(self.random.randrange(len(self.pairs)))

    def run(self, step_count):
        steps = [self.view, self.transpose, self.select, self.reduce, self.copy, self.evaluate]
        steps += [self.combine, self.write, self.drop] * 3
        steps += [self.write_element, self.write_through_numpy]
        for _ in range(step_count):
            self.random.choice(steps)()
        for x, a in self.pairs:
            assert_same(x, a, signed_zeros=False)
        for view, a in self.numpy_views:
            np.testing.assert_array_equal(view, a)


@pytest.mark.parametrize("seed", range(10))
def test_on_a_named_device(device, seed):
    Program(seed, side=[6, 70, 400][seed % 3]).run(40)


@pytest.mark.parametrize("first_seed", range(100, 400, 100))
def test_many_small_programs(host_device, first_seed):
    for seed in range(first_seed, first_seed + 100):
        Program(seed, side=5).run(60)


@pytest.mark.parametrize("seed", range(10))
def test_with_automatic_placement(seed):
    _testing.simulate_device(True)
    try:
        Program(seed, side=600).run(60)
    finally:
        _testing.simulate_device(False)
