"""What is particular to WebGPU. The cases that it shares with other devices are marked `wgsl`."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from oracle import (
    DTYPES,
    assert_same,
    assert_within,
    computed,
    is_software,
    is_subnormal,
    ordinary,
    widened,
)
from test_elementwise import OPS, REAL_ULPS, ROUNDED, arity

import breakeven as be
from breakeven._core import _testing


@pytest.fixture
def named(webgpu):
    with be.use_device(webgpu):
        yield webgpu


@pytest.fixture
def offered(webgpu):
    """Every op is planned, and the planner considers the adapter."""
    limit = _testing.set_immediate_limit(-1)
    _testing.offer_webgpu(True)
    yield webgpu
    _testing.offer_webgpu(False)
    _testing.set_immediate_limit(limit)


def lack(function, *arguments):
    """What `explain` says that the adapter lacks for this call, if anything."""
    with be.explain() as report:
        be.eval(function(*arguments))
    found = re.search(r"webgpu:0 cannot serve: it has no ([^;]*)", report.steps[-1].reason)
    return found and found[1]


def test_webgpu_is_found_where_its_parts_are_installed():
    """Otherwise a broken build would only skip these tests."""
    pytest.importorskip("wgpu")
    if not any(Path("/usr/share/vulkan/icd.d").glob("lvp*")):
        pytest.skip("lavapipe is not installed")
    assert "webgpu" in be.devices(), be._core._device_info()


def test_it_lacks_only_wide_dtypes_and_complex_functions(offered):
    for dtype in DTYPES:
        x = computed(np.ones(4, dtype))
        for name in OPS:
            try:
                result = getattr(be, name)(*[x] * arity(name))
            except TypeError:
                continue
            missing = lack(lambda result=result: result)
            if {dtype.name, result.dtype.name} & {"float64", "complex128"}:
                assert missing in ("float64", "complex128") or result.dtype == be.bool, name
            elif dtype.kind == "c" and name in ROUNDED | {"sign", "sqrt"}:
                assert missing == f"{name} of complex64"
            else:
                assert missing is None, (name, dtype)


def test_reductions_and_products_have_shaders(offered):
    for dtype in ("float16", "float32", "int8", "uint32", "int64", "bool"):
        x = computed(np.ones((9, 9), dtype))
        for function in (be.sum, be.prod, be.min, be.max, be.argmin, be.argmax, be.any, be.all):
            assert lack(function, x) is None, (function, dtype)
    for dtype in ("float16", "bfloat16", "float32", "complex64", "int32"):
        x = computed(np.ones((9, 9)), dtype=getattr(be, dtype))
        assert lack(be.matmul, x, x) is None, dtype
    x = computed(np.ones((9, 9)))
    assert lack(be.sum, x) == lack(be.matmul, x, x) == "float64"


def test_when_it_is_named_what_it_lacks_is_an_error(named):
    a = ordinary(5, "float64")
    x = be.asarray(a)
    for work in (be.sin, be.sum, lambda x: x + 1):
        with pytest.raises(be.DeviceError, match="webgpu:0 cannot be used: it has no float64"):
            be.eval(work(x))
    with pytest.raises(be.DeviceError, match=r"webgpu:0 cannot be used: it has no kernel.*sort"):
        be.sort(be.asarray(ordinary(5)))
    assert_same(be.astype(x, be.float32) + 1, a.astype("float32") + 1)
    info = be.__array_namespace_info__()
    assert set(info.dtypes()) - set(info.dtypes(device=named)) == {"float64", "complex128"}


def test_software_is_never_chosen(webgpu, run_script):
    if not is_software(webgpu):
        pytest.skip("the adapter is hardware")
    script = """
        import breakeven as be
        be._core._testing.offer_webgpu(True)
        with be.use_device("webgpu"):
            x = be.ones(10**6, dtype=be.float32) + 1
            be.eval(x)
        with be.explain() as report, be.use_device("auto"):
            for _ in range(20):
                be.eval(be.sin(x))
        print(*{step.device for step in report.steps}, report.steps[-1].reason)
    """
    output = run_script(script, CUDA_VISIBLE_DEVICES="")
    assert output.startswith("cpu ")
    assert "webgpu:0 cannot serve: it is software" in output


@pytest.mark.parametrize("environment", [{}, {"CUDA_VISIBLE_DEVICES": ""}], ids=["used", "hidden"])
def test_it_leaves_a_card_to_cuda(cuda, webgpu, run_script, environment):
    script = """
        import breakeven as be
        with be.explain() as report:
            for _ in range(30):
                be.eval(be.sin(be.ones(10**7, dtype=be.float32)))
        print(report)
    """
    output = run_script(script, **environment)
    assert "sin" in output
    assert "webgpu" not in output


def test_hardware_is_chosen_once_it_repays(webgpu, run_script):
    if is_software(webgpu):
        pytest.skip("the adapter is software")
    script = """
        import breakeven as be
        be._core._testing.offer_webgpu(True)
        with be.use_device("webgpu"):
            x = be.zeros(10**8, dtype=be.float32) + 0
            be.eval(x)
        with be.explain() as report, be.use_device("auto"):
            for _ in range(100):
                be.eval(x := be.sin(x))
        print(*{step.device for step in report.steps}, float(x[-1]))
    """
    assert "webgpu:0" in run_script(script, CUDA_VISIBLE_DEVICES="").split()


def test_what_wgsl_itself_gets_wrong(named):
    assert be.tanh(be.asarray([100, -100], dtype=be.float32)).tolist() == [1, -1]
    assert (be.asarray([-2], dtype=be.float32) ** be.full(1, 2, dtype=be.float32)).tolist() == [4]
    assert (be.asarray([-1], dtype=be.int32) % 3).tolist() == [2]


def test_products_round_before_any_use(named):
    a, b = (computed(ordinary(5000, seed=seed)) for seed in (0, 1))
    x, y = np.asarray(a), np.asarray(b)
    for work in (lambda a, b: a - a * b, lambda a, b: a - -(a * b), lambda a, b: (a + b) - a):
        assert_same(work(a, b), work(x, y))


def test_sums_keep_their_rounding_errors(named):
    a = np.tile(np.float32([[2**25], [1], [-(2**25)]]), (1000, 2))
    assert be.sum(be.asarray(a), axis=0).tolist() == [1000, 1000]


def test_lists_and_comparisons_need_no_float64_arithmetic(named):
    assert (be.asarray([1 + 2j], dtype=be.complex64) * 2).tolist() == [2 + 4j]
    assert (be.arange(3) > 0.5).tolist() == [False, True, True]


@pytest.mark.parametrize("name", sorted(ROUNDED - {"logaddexp"} | {"divide", "sqrt"}))
def test_float32_functions_over_their_range(named, name):
    random = np.random.default_rng(7)
    count = 20_000 if is_software(named) else 400_000
    operands = []
    for _ in range(arity(name)):
        any_bits = random.integers(0, 2**32, count, dtype="uint32").view("float32")
        usual = [random.uniform(-bound, bound, count) for bound in (1, 4, 100)]
        parts = [any_bits, *usual, np.arange(1, 1000) * (np.pi / 2)]
        operands.append(np.concatenate(parts, dtype="float32"))
    exact = getattr(np, name)(*map(widened, operands))
    kept = ~np.any([is_subnormal(x.astype("float32")) for x in (*operands, exact)], axis=0)
    operands = [operand[kept] for operand in operands]
    result = getattr(be, name)(*map(be.asarray, operands))
    ulps = REAL_ULPS if name in ROUNDED else 0.5
    assert_within(result, exact[kept], "float32", ulps, operands)


def test_sums_notice_a_rare_large_angle(named):
    a = ordinary((8, 1001))
    a.flat[::397] = np.geomspace(399, 1e30, 21)
    exact = np.sin(widened(a)) + np.cos(widened(a))
    x = computed(a)
    np.testing.assert_allclose(
        np.asarray(be.sum(be.sin(x) + be.cos(x), axis=1)), exact.sum(axis=1), atol=1e-3
    )


def test_new_blocks_are_not_mistaken_for_freed_ones(named):
    for seed in range(6):
        a = ordinary(5000, seed=seed)
        assert_same(computed(a) + 1, a + 1)
        be.release_memory()


def test_more_workgroups_than_one_axis_holds(named):
    for count in (4_194_241, 4 * 256 * 65_535 + 1):  # A thread takes up to four turns.
        x = be.astype(be.arange(count + 1, dtype=be.int32), be.uint8)
        x[1:] += 1  # It starts within a word, so a turn takes one element.
        assert_same(x[1:], np.arange(2, count + 2, dtype="int32").astype("uint8"))


def test_an_array_above_the_least_binding_limit(named, narrow):
    count = 2**25 + 1001
    narrow(2**27, 8)
    x = be.arange(count, dtype=be.int32)
    be.eval(x)
    assert int((x[::-1] + x).min()) == count - 1
    assert int(x.sum()) == count * (count - 1) // 2
    del x
    be.release_memory()


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_work_is_cut_to_fit_small_bindings(named, narrow, dtype):
    a = np.round(ordinary((131, 70)) * 2).astype(dtype)
    x = computed(a)
    narrow(4096, 8)
    assert_same(x[::-1] + x, a[::-1] + a)
    assert_same(x.T + 1, a.T + 1)
    for axis in (None, 0, 1):
        assert_same(
            x.sum(axis=axis), a.astype("float64").sum(axis).astype(a.sum().dtype), (), False
        )
        assert_same(x.argmax(axis=axis), a.argmax(axis=axis))
    assert_same(x @ x[:70], a @ a[:70], signed_zeros=False)
    assert_same(x.T @ x, a.T @ a, signed_zeros=False)


def test_more_arrays_than_bindings(named, narrow):
    narrow(2**27, 8)
    x = computed(np.arange(20, dtype="int32"))
    assert int(sum(x[index : index + 1] for index in range(12))[0]) == 66
    assert int(sum(computed(np.int32([index])) for index in range(12))[0]) == 66


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "complex64"])
def test_transposing(named, dtype):
    a = ordinary((3, 67, 132), dtype)
    x = computed(a)
    for axes in ((0, 2, 1), (2, 1, 0), (2, 0, 1)):
        assert_same(be.reshape(be.permute_dims(x, axes), (-1,)), a.transpose(axes).ravel())


def test_copies_overlap_in_chunks_of_any_size(named):
    a = np.arange(9_000_003, dtype="int32").astype("int8")
    assert_same(be.asarray(a) + 1, a + 1)
    assert_same(be.asarray(a)[3:] + 1, a[3:] + 1)


def test_arrays_move_to_other_gpus(webgpu, gpu):
    a = ordinary(1001)
    x = computed(be.asarray(a, device=webgpu) * 2)
    assert_same((x.to_device(gpu) * 2).to_device(webgpu) * 2, a * 8)


def test_more_scalars_than_a_batch_holds(named):
    x = computed(np.zeros(3, "int32"))
    results = []
    for number in [*range(700), *[5] * 300]:
        results.append(x + number)
        be.eval_async(results[-1])
    assert [result.tolist()[0] for result in results] == [*range(700), *[5] * 300]


def test_large_tiles(named):
    a, b = (np.round(ordinary(shape)) for shape in ((32, 131, 37), (32, 37, 130)))
    assert_same(computed(a) @ computed(b), a @ b, signed_zeros=False)
    if not is_software(named):  # It would take long to compile.
        assert_same(computed(a.mT.copy()).mT @ computed(b.mT.copy()).mT, a @ b, signed_zeros=False)


def test_a_lost_device(webgpu, run_script):
    script = """
        import os, breakeven as be
        os.dup2(os.open("panic.txt", os.O_WRONLY | os.O_CREAT), 2)  # wgpu-native prints it.
        be._core._testing.offer_webgpu(True)
        x = be.ones(10**5, dtype=be.float32, device="webgpu") * 2
        be.eval(x)
        be._core._testing.destroy_webgpu()
        for work in (x.tolist, lambda: float(x.sum()), lambda: be.ones(3, device="webgpu")):
            try:
                work()
            except be.DeviceError as error:
                print("webgpu:0" in str(error), end=" ")
        print(float(be.ones(10**6, dtype=be.float32).sum()), "webgpu" in be.devices())
    """
    assert run_script(script) == "True True True 1000000.0 False"


def test_other_aborts_still_end_the_process(webgpu):
    script = """if True:
        import os, resource, breakeven as be
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        be.eval(be.ones(3, dtype=be.float32, device="webgpu") * 2)
        os.abort()
    """
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGABRT


def test_a_child_of_fork(webgpu, run_script):
    script = """
        import os, breakeven as be
        x = be.ones(10**5, dtype=be.float32, device="webgpu") * 2
        be.eval(x)
        if os.fork() == 0:
            try:
                x.tolist()
            except be.DeviceError as error:
                print("fork" in str(error), float(be.ones(10**6).sum()), flush=True)
            os._exit(0)  # As multiprocessing does, which skips the driver's exit handlers.
        print(os.wait()[1], float(x.sum()))
    """
    assert run_script(script).split() == ["True", "1000000.0", "0", "200000.0"]


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        (["BREAKEVEN_WGPU"], "unset BREAKEVEN_WGPU"),
        (["VK_DRIVER_FILES", "VK_ICD_FILENAMES"], "Install the GPU's driver"),
    ],
    ids=["library", "driver"],
)
def test_a_missing_part_is_named(webgpu, run_script, tmp_path, variables, advice):
    script = """
        import breakeven as be
        try:
            be.ones(3, device="webgpu").tolist()
        except be.DeviceError as error:
            print(float(be.ones(10**6).sum()), error)
    """
    output = run_script(script, **dict.fromkeys(variables, str(tmp_path / "missing")))
    assert output.startswith("1000000.0 ")
    assert advice in output
