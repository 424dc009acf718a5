"""Bad input raises at the call, with the operation, the cause and the value in the message."""

import numpy as np
import pytest

import breakeven as be


def nested(depth, width=1):
    value = 0
    for _ in range(depth):
        value = [value] * width
    return value


def cyclic(first):
    value = [first]
    value.append(value)
    return value


CASES = [
    ("x + be.ones(3)", be.ShapeError, r"^add: .*\(3, 4\).*\(3,\)"),
    ("x[0] += x", be.ShapeError, r"\(4,\)"),
    ("x[0] = be.ones(3)", be.ShapeError, r"\(3,\).*\(4,\)"),
    ("x @ x", be.ShapeError, r"^matmul: .*\(3, 4\)"),
    ("x @ 2", be.ShapeError, "^matmul: "),
    ("x @= be.ones((4, 2))", be.ShapeError, r"^matmul: .*\(3, 2\)"),
    ("n @= be.ones((3, 3))", TypeError, "^matmul: .*float64.*int8"),
    ("n += 0.5", TypeError, "^add: .*float64.*int8"),
    ("n /= 2", TypeError, "^divide: .*int8"),
    ("n[0] = 128", OverflowError, "128.*int8"),
    ("n[:] = [1, 2, 300]", OverflowError, "300.*int8"),
    ("n[0] = be.nan", ValueError, "NaN"),
    ("x[0] = 1j", TypeError, "float64"),
    ("x[0] = None", TypeError, "^assignment: .*None"),
    ("x & x", TypeError, "^bitwise_and: .*float64"),
    ("be.add(x)", TypeError, "^add: takes 2 arguments, but got 1"),
    ("be.sin('text')", TypeError, "^sin: .*str 'text'"),
    ("x[3]", IndexError, r"3 .*axis 0"),
    ("x[0, -5]", IndexError, r"-5 .*axis 1"),
    ("x[2**70]", IndexError, "out of bounds"),
    ("x[-(2**63)]", IndexError, "out of bounds"),
    ("x[0, 0, 0]", IndexError, "3"),
    ("x[..., ...]", IndexError, r"ellipsis|\.\.\."),
    ("x[(None,) * 63]", (IndexError, be.ShapeError), "64"),
    ("x[::0]", ValueError, "zero"),
    ("x[1.0]", IndexError, "1.0 is not an index"),
    ("x['a']", IndexError, "'a' is not an index"),
    ("del x[0]", TypeError, "cannot be deleted"),
    ("x.sum(axis=2)", be.AxisError, "^sum: .*2"),
    ("be.mean(x, axis=(0, -2))", ValueError, "^mean: "),
    ("be.max(x, axis=1.5)", TypeError, "^max: .*axis.*1.5"),
    ("be.any(x, keepdims='no')", TypeError, "^any: keepdims.*'no'"),
    ("x.sum(out=x)", TypeError, "^sum: out is not supported"),
    ("x.mean(dtype=be.int8)", TypeError, "^mean: .*int8"),
    ("x.reshape(5, -1)", be.ShapeError, r"^reshape: .*\(5, -1\)"),
    ("x.reshape(-1, -1)", be.ShapeError, "^reshape: "),
    ("x.T.reshape(12, copy=False)", be.ShapeError, "^reshape: .*copy"),
    ("be.permute_dims(x, (0, 0))", ValueError, "^permute_dims: "),
    ("be.permute_dims(x, (0,))", ValueError, "^permute_dims: "),
    ("be.moveaxis(x, (0, 1), 0)", ValueError, "^moveaxis: "),
    ("be.expand_dims(x, axis=3)", be.AxisError, "^expand_dims: .*3"),
    ("be.squeeze(x, axis=0)", be.ShapeError, "^squeeze: "),
    ("be.unstack(x, axis=2)", be.AxisError, "^unstack: .*2"),
    ("n.mT", ValueError, "^matrix_transpose: "),
    ("be.tril(n)", ValueError, "^tril: "),
    ("be.broadcast_to(x, (4, 3))", be.ShapeError, r"^broadcast_to: .*\(4, 3\)"),
    ("be.broadcast_to(x, (2**62, 3, 4))", be.ShapeError, "^broadcast_to: "),
    ("be.broadcast_shapes((-1,))", be.ShapeError, "negative"),
    ("be.concat([])", ValueError, "^concat: "),
    ("be.concat([x, x.T])", be.ShapeError, r"^concat: .*\(4, 3\)"),
    ("be.concat(3)", TypeError, "^concat: .*int"),
    ("be.stack([x, n])", be.ShapeError, r"^stack: .*\(3,\)"),
    ("be.meshgrid(n, indexing='yx')", ValueError, "^meshgrid: .*'yx'"),
    ("be.zeros(-1)", be.ShapeError, "^zeros: .*-1"),
    ("be.zeros(2.0)", TypeError, "^zeros: .*2.0"),
    ("be.zeros(2**64)", ValueError, "^zeros: .*64 bits"),
    ("be.zeros((1,) * 65)", be.ShapeError, "^zeros: .*65.*64"),
    ("be.ones((2, 2, 5, 5581, 8681, 49477, 384773))", ValueError, "^ones: .*384773"),
    ("be.zeros(2, dtype='float8')", TypeError, "^zeros: 'float8' is not a supported dtype"),
    ("be.zeros(2, device='tpu')", ValueError, "tpu.* is not a device"),
    ("be.zeros(2, device=0)", TypeError, "^zeros: device .*0"),
    ("be.zeros(2, device='cuda:99')", be.DeviceError, "cuda"),
    ("be.full(2, 300, dtype=be.uint8)", OverflowError, "^full: .*300.*uint8"),
    ("be.arange(0, 5, 0)", ValueError, "^arange: .*step"),
    ("be.arange(be.nan)", ValueError, "^arange: "),
    ("be.arange(be.inf)", ValueError, "^arange: "),
    ("be.arange(n)", TypeError, r"^arange: .*\(3,\)"),
    ("be.linspace(0, 1, -1)", ValueError, "^linspace: .*-1"),
    ("be.asarray([[1, 2], [3]])", be.ShapeError, "^asarray: .*ragged.*length 2.*length 1"),
    ("be.asarray([1, [2]])", be.ShapeError, "ragged"),
    ("be.asarray([[1], 2])", be.ShapeError, "ragged"),
    ("be.asarray([x, n])", be.ShapeError, r"ragged.*\(3, 4\).*\(3,\)"),
    ("be.asarray(nested(65))", be.ShapeError, "more than 64 deep"),
    ("be.asarray(nested(40, 10))", be.ShapeError, "too large"),
    ("be.asarray(cyclic(1))", be.ShapeError, "ragged"),
    ("be.asarray(cyclic(n))", be.ShapeError, "more than 64 deep"),
    ("be.asarray([1, None])", TypeError, "^asarray: .*None"),
    ("be.asarray({1: 2})", TypeError, "^asarray: .*dict"),
    ("be.asarray([2**64])", OverflowError, "^asarray: .*does not fit int64"),
    ("be.asarray([-1], dtype=be.uint64)", OverflowError, "^asarray: -1 does not fit uint64"),
    ("be.asarray([be.nan], dtype=be.int8)", ValueError, "^asarray: nan does not fit int8"),
    ("be.asarray([1j], dtype=be.float32)", TypeError, "^asarray: 1j does not fit float32"),
    ("be.asarray(np.array(['a']))", TypeError, "^asarray: .*U1"),
    ("be.asarray(np.array([None]))", TypeError, "^asarray: .*object"),
    ("be.asarray(np.datetime64('2020'))", TypeError, "^asarray: "),
    ("be.asarray([1], copy=False)", ValueError, "^asarray: copy=False.*list"),
    ("be.asarray(x, dtype=be.int8, copy=False)", ValueError, "copy=False.*float64 to int8"),
    ("be.asarray(np.ones(2, '>f4'), copy=False)", ValueError, "copy=False.*byte-swapped"),
    ("be.from_dlpack([1])", AttributeError, "__dlpack"),
    ("be.finfo(be.int8)", ValueError, "^finfo: int8"),
    ("be.iinfo(be.bool)", ValueError, "^iinfo: bool"),
    ("be.isdtype(be.int8, 'integer')", ValueError, "^isdtype: 'integer'"),
    ("be.result_type(1, 2.0)", ValueError, "^result_type: "),
    ("be.eval([x])", TypeError, "^eval: .*list"),
    ("be.Array()", TypeError, "asarray"),
    ("be.Array.sum(np.ones(2))", TypeError, "sum"),
    ("format(x, '.2f')", TypeError, r"^format: .*\(3, 4\)"),
]


@pytest.mark.parametrize(("statement", "error", "pattern"), CASES, ids=range(len(CASES)))
def test_error(host_device, statement, error, pattern):
    x, n = be.ones((3, 4)), be.ones(3, dtype=be.int8)
    with pytest.raises(error, match=pattern):
        exec(statement, globals(), {"x": x, "n": n})
    assert x.tolist() == np.ones((3, 4)).tolist()
    assert n.tolist() == [1, 1, 1]


def test_errors_are_standard_ones():
    assert issubclass(be.ShapeError, ValueError)
    assert issubclass(be.AxisError, ValueError)
    assert issubclass(be.AxisError, IndexError)
    assert issubclass(be.DeviceError, OSError)


def test_an_array_too_large_for_memory(device):
    with pytest.raises(MemoryError):
        be.eval(be.ones(2**55) + 1)
    assert float(be.ones(10).sum()) == 10
