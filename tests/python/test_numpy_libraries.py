"""Other libraries take the arrays of breakeven.numpy, small and large."""

import collections
import io

import numpy
import pandas
import pytest
import scipy.integrate
import scipy.interpolate
import scipy.linalg
import scipy.ndimage
import scipy.optimize
import scipy.signal
import scipy.sparse
import scipy.special
import scipy.stats
from matplotlib.figure import Figure
from oracle import ordinary
from PIL import Image

import breakeven as be
import breakeven.numpy as np


def with_zeros(frame, mask):
    frame.loc[mask, 1] = 0
    frame["flag"] = mask
    return frame.astype(float)


CALLS = {
    "erf": lambda x, m: scipy.special.erf(x),
    "logsumexp": lambda x, m: scipy.special.logsumexp(m, axis=0),
    "solve": lambda x, m: scipy.linalg.solve(m.T @ m, m[0]),
    "qr": lambda x, m: scipy.linalg.qr(m, mode="economic")[1],
    "lfilter": lambda x, m: scipy.signal.lfilter(m[0], [1], x),
    "fftconvolve": lambda x, m: scipy.signal.fftconvolve(x, m[0]),
    "gaussian_filter": lambda x, m: scipy.ndimage.gaussian_filter(m, 1),
    "spline": lambda x, m: scipy.interpolate.CubicSpline((x * x + 1).cumsum(), x)(m[0] + 9),
    "simpson": lambda x, m: scipy.integrate.simpson(x),
    "solve_ivp": lambda x, m: scipy.integrate.solve_ivp(lambda t, y: m[1] - y, (0, 1), m[0]).y,
    "minimize": lambda x, m: scipy.optimize.minimize(lambda p: ((p - m[0]) ** 2).sum(), m[1]).x,
    "curve_fit": lambda x, m: scipy.optimize.curve_fit(lambda t, a: a * t, x, x + m[:, 0])[0],
    "describe": lambda x, m: scipy.stats.describe(x).variance,
    "sparse": lambda x, m: scipy.sparse.csr_array(m) @ m[0],
    "frame": lambda x, m: pandas.DataFrame(m).sum(),
    "columns": lambda x, m: pandas.DataFrame({"x": x, "up": x > 0}).groupby("up").mean(),
    "assign": lambda x, m: pandas.DataFrame(m).assign(x=x)["x"],
    "series": lambda x, m: (x + pandas.Series(x) * x).cumsum(),
    "mask": lambda x, m: pandas.Series(x)[x > 0],
    "rows": lambda x, m: pandas.DataFrame(m)[x > 0],
    "loc": lambda x, m: pandas.DataFrame(m).loc[x > 0],
    "iloc": lambda x, m: pandas.DataFrame(m).iloc[x.argsort()],
    "where": lambda x, m: pandas.Series(x).where(x > 0, 0)[(pandas.Series(x) < 1) & (x > -1)],
    "flags": lambda x, m: pandas.Series(x > 0).sum() + pandas.DataFrame(m > 0).sum(),
    "set": lambda x, m: with_zeros(pandas.DataFrame(m, copy=True), x > 0),
    "index": lambda x, m: pandas.Series(1, index=x).sort_index().index,
    "cut": lambda x, m: pandas.cut(x, 3, labels=False),
    "deque": lambda x, m: numpy.concatenate(collections.deque([x, x])),
    "like": lambda x, m: numpy.ones(3, like=x),
    "masked": lambda x, m: numpy.ma.masked_array(x, x > 0).sum(),
    "image": lambda x, m: Image.fromarray((abs(m) * 50).astype("uint8")),
}


@pytest.fixture(params=[20, 33_000], ids=["small", "large"])
def data(request):
    return ordinary(request.param, "float64", 1), ordinary((request.param, 3), "float64", 2)


@pytest.mark.parametrize("name", CALLS)
def test_scipy_pandas_and_others(name, data):
    actual = CALLS[name](*(np.array(array) * 1 for array in data))
    expected = CALLS[name](*data)
    assert isinstance(actual, np.ndarray if type(expected) is numpy.ndarray else type(expected))
    numpy.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-9)


def test_matplotlib_draws_the_same_picture():
    def draw(module):
        x = module.linspace(0, 1, 200)
        grid = module.round(9 * x[:, None] * x)
        figure = Figure(figsize=(2, 2), dpi=50)
        axes = figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
        axes.imshow(grid, extent=(0, 1, 0, 1))
        axes.contour(*module.meshgrid(x, x), grid, levels=module.array([2.5, 5.5]))
        axes.plot(x, x * x, x, grid[:, :2])
        axes.scatter(x[::20], x[::20], c=x[::20], s=9 * x[::20])
        axes.hist(x, bins=x[::50], density=True)
        axes.errorbar(x[::50], x[::50], yerr=x[:4])
        axes.fill_between(x, x, where=x > 0.9)
        figure.savefig(picture := io.BytesIO(), format="raw")
        return picture.getvalue()

    assert draw(np) == draw(numpy)


@pytest.mark.parametrize("module", [np, be])
def test_matplotlib_takes_columns_as_data_sets(module):
    table = ordinary((20, 3), "float64")
    axes = Figure().subplots()
    numpy.testing.assert_array_equal(axes.hist(module.asarray(table))[0], axes.hist(table)[0])


def test_numpys_own_functions(data):
    x = np.array(data[0]) * 1
    assert type(numpy.sin(x)) is type(data[0] + x) is type(scipy.special.erf(x)) is np.ndarray
    assert type(numpy.sort(x)) is type(numpy.split(x, 2)[0]) is numpy.ndarray
    total = held = numpy.ones(len(x))
    total += x
    assert total is held
    numpy.testing.assert_array_equal(total, data[0] + 1)


def test_scipy_draws_from_our_generator():
    ours, theirs = (
        scipy.stats.norm.rvs(size=3, random_state=module.random.default_rng(1))
        for module in (np, numpy)
    )
    numpy.testing.assert_array_equal(ours, theirs)


def test_scikit_learn_with_array_api_dispatch(run_script):
    script = """
        import numpy
        import sklearn
        from sklearn.decomposition import PCA
        from sklearn.linear_model import Ridge

        import breakeven as be
        import breakeven.numpy as np

        def fit(x, y):
            components = PCA(3, svd_solver="full").fit_transform(x)
            return components, Ridge(solver="svd").fit(x, y).predict(x)

        random = numpy.random.default_rng(0)
        for row_count in (50, 5000):
            x = random.normal(size=(row_count, 8)) * numpy.arange(1, 9)
            y = x.sum(axis=1) + random.normal(size=row_count)
            expected = fit(x, y)
            for module, array_class in ((np, np.ndarray), (be, be.Array)):
                with sklearn.config_context(array_api_dispatch=True), be.explain() as report:
                    results = fit(module.asarray(x, copy=True), module.asarray(y, copy=True))
                for actual, wanted in zip(results, expected):
                    assert type(actual) is array_class
                    numpy.testing.assert_allclose(numpy.asarray(actual), wanted, atol=1e-9)
                print(any(step.name.startswith("svd") for step in report.steps))
        """
    assert run_script(script, SCIPY_ARRAY_API="1").split() == ["False", "True", "True", "True"]


def test_breakevens_own_functions(data):
    x = np.array(data[0]) * 1
    copied, shared = be.asarray(x), be.asarray(x, copy=False)
    x[0] = 7
    assert (copied[0], shared[0]) == (data[0][0], 7)
    np.asarray(copied)[1] = 8
    assert copied[1] == 8
    assert type(x + copied) is type(np.sin(copied)) is np.ndarray
    assert type(copied + x) is be.Array
