"""Random programs of views, reads and writes must do the same in breakeven.numpy and in NumPy."""

import random

import numpy
import pytest
from numpy_calls import lines
from test_numpy_namespace import large_from

import breakeven.numpy as np

NAMES = "abcd"

# All arrays are square, and `x[:n, :n]` cuts one to the side of another.
VIEWS = lines("""
    {0} # {0}.T # {0}[::-1] # {0}[:, ::-1] # {0}[1:, 1:] # {0}[:-1, 1:] # {0}[::2, ::2] # {0}[...]
    np.flip({0}) # {0}.view() # {0}.real # {0}[None].squeeze(0) # np.rot90({0}) # np.asarray({0})
    np.asarray(numpy.asarray({0})) # numpy.asarray({0}) # np.split({0}, 1)[0]
    {0}.ravel().reshape({0}.shape) # {0}.reshape(-1).reshape({0}.shape) # np.ascontiguousarray({0})
""")
RESULTS = lines("""
    {0}.copy() # {0} + 1 # {0}[:n, :n] - {1}[:n, :n] # np.roll({0}, 1, 0) # np.sort({0})
    np.nan_to_num({0}) # np.where({0} > 3, {0}, 2) # {0} - {0}[0] # {0} + {1}[0, 0]
    np.pad({0}, 1) # np.zeros_like({0}) # np.ones((7, 7)) # {0}.cumsum(0) % 7 # {0} - {0}.max(0)
    {0}[np.arange(len({0}))[::-1]] # ({0} % 5) @ ({0} % 3) # ({0} * 1j).imag
    np.tile({0}[:4, :4], (2, 2))
    np.broadcast_to({1}[0, :1], {0}.shape) + {0} # np.add.outer({0}[0], {0}[:, 0])
""")
WRITES = lines("""
    {0} += 1 # {0} %= 11 # {0}[:n, :n] = {1}[:n, :n] # {0}[:n, :n] -= {1}[:n, :n] # {0}[0] = 5
    {0}[:n, :n] = {1}[:n, :n] + 1 # {0}[0, :n] = {1}[:n, 0] # {0}[-1, :n] += {1}[0, :n]
    {0}[0, 0] += {1}[-1, -1] # {0}[{0} > 4] = 1 # {0}[{0} < 2] += 3 # {0}.fill(2) # {0}.sort(0)
    np.add({1}[:n, :n], 1, out={0}[:n, :n]) # np.negative({0}.T, out={0}) # {0}.flat[0] = 9
    np.copyto({0}[:n, :n], {1}[:n, :n]) # np.fill_diagonal({0}, 3) # np.add.at({0}, (0, 0), 1)
    {0}[[0, -1]] = {0}[[-1, 0]] # {0} -= {0}[0] # {0}[...] = {1}[0, 0, ...] # {0}[1:] = {0}[:-1]
    {1}[:n, :n].max(0, out={0}[0, :n]) # {0}.real += 1 # {0}[:, [0]] = {0}[:, -1:]
    for k in range(20): {0}[k % n, 0] += {1}[0, k % n]
""")
READS = lines("""
    {0}.sum() # {0}[0, 0] # {0}.tolist() # {0} * 2 # {0}[0] + 1 # np.median({0}) # {0}[-1]
    {0}.max(1) # {0}[:, 0].copy() # {0}[0, 0, ...] # {0}[{0} > 2]
""")


def random_program(seed):
    generator = random.Random(seed)
    statements = []
    for _ in range(40):
        target, first, second = generator.choices(NAMES, k=3)
        form, choices = generator.choice(
            [
                (f"if len({first}) > 2: {target} = {{}}", VIEWS),
                (f"{target} = np.ascontiguousarray({{}})", RESULTS),
                ("{}", WRITES),
                ("{}", WRITES),
                ("seen.append({})", READS),
            ]
        )
        statements.append(f"n = min(len({first}), len({second}))")
        statements.append(form.format(generator.choice(choices).format(first, second)))
    return "\n".join(statements)


def results_of(program, module):
    names = {"np": module, "numpy": numpy, "seen": []}
    names["a"] = module.arange(64.0).reshape(8, 8)
    names["b"] = module.random.default_rng(0).integers(9, size=(8, 8)) * 1.0
    names["c"] = module.asarray(numpy.arange(49.0).reshape(7, 7) % 5)
    names["d"] = module.ones((5, 5))
    exec(program, names)
    return [numpy.array(x).tolist() for x in (*names["seen"], *map(names.get, NAMES))]


@pytest.mark.parametrize("large_count", [6, 40])
def test_random_programs(device, large_count):
    with large_from(large_count):
        for seed in range(15):
            program = random_program(seed)
            assert results_of(program, np) == results_of(program, numpy), program
