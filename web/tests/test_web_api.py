"""The JavaScript API against NumPy, on both devices."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest
from preludes import AS_HARDWARE, NO_WEBGPU, WATCH_GPU

DEVICES = ["cpu", "webgpu"]

RUNNER = """async ([body, device, inputs]) => {
  const be = await (await import("/api/breakeven.js")).load();
  const arrays = {};
  for (const [name, [text, shape]] of Object.entries(inputs)) {
    const elements = new Float32Array(Uint8Array.fromBase64(text).buffer);
    arrays[name] = await be.array(elements, { shape, device });
  }
  const AsyncFunction = (async () => {}).constructor;
  const run = new AsyncFunction("be", "device", ...Object.keys(arrays), body);
  const result = await run(be, device, ...Object.values(arrays));
  if (!(result instanceof Float32Array)) return { result };
  return { bytes: new Uint8Array(result.buffer).toBase64() };
}"""


@pytest.fixture
def script(visit):
    """Opens a page, and returns a function that runs code there with `be` and named arrays."""

    def start(device="cpu", prelude=WATCH_GPU):
        page = visit("blank", prelude)

        def run(body, **arrays):
            inputs = {
                name: [base64.b64encode(x.astype("f4").tobytes()).decode(), x.shape]
                for name, x in arrays.items()
            }
            answer = page.evaluate(RUNNER, [body, device, inputs])
            if "bytes" in answer:
                return np.frombuffer(base64.b64decode(answer["bytes"]), "f4")
            return answer["result"]

        return run

    return start


def noise(*shape, seed=0):
    """Numbers in [0.1, 2) that float32 holds exactly, as float64."""
    return np.random.default_rng(seed).uniform(0.1, 2, shape).astype("f4").astype("f8")


def assert_close(ours, expected, tolerance=1e-5, name=""):
    np.testing.assert_allclose(ours, np.ravel(expected), tolerance, tolerance, err_msg=name)


@pytest.mark.parametrize("device", DEVICES)
def test_every_op(script, device):
    run = script(device)
    x, y = noise(37, 131), noise(131, seed=1)
    for name in ["abs", "cos", "exp", "log", "negative", "sin", "sqrt", "tanh"]:
        is_loose = device == "webgpu" and name in ("cos", "sin")
        ours = run(f"return x.{name}().read()", x=x)
        assert_close(ours, getattr(np, name)(x), 2**-11 if is_loose else 1e-5, name)
    for name in ["add", "divide", "maximum", "minimum", "multiply", "pow", "subtract"]:
        ours = run(f"return x.{name}(y).{name}(1.5).read()", x=x, y=y)
        assert_close(ours, getattr(np, name)(getattr(np, name)(x, y), 1.5), name=name)
    for name in ["max", "mean", "min", "sum"]:
        for axis in [None, 0, -1]:
            ours = run(f"return x.{name}({'' if axis is None else axis}).read()", x=x)
            assert_close(ours, getattr(np, name)(x, axis), name=name)
    assert (run("return counts.dispatchWorkgroups") > 0) == (device == "webgpu")


def test_vector_functions_at_their_edges(script):
    run = script()
    rng = np.random.default_rng(0)
    magnitudes = np.concatenate([10 ** rng.uniform(-44, 38, 5000), rng.uniform(0, 110, 5000)])
    x = np.concatenate([magnitudes, -magnitudes, [0, np.inf, -np.inf, np.nan, 39000]]).astype("f4")
    for name in ["cos", "exp", "log", "sin", "tanh"]:
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(x.astype("f8")).astype("f4")
        near_zeros = 1e-7 if name in ("cos", "sin") else 1e-44
        ours = run(f"return x.{name}().read()", x=x)
        np.testing.assert_allclose(ours, expected, 1e-6, near_zeros, err_msg=name)


@pytest.mark.parametrize("device", DEVICES)
def test_matmul(script, device):
    run = script(device)
    for left, right in [
        ((2, 3), (3, 2)),
        ((67, 130), (130, 71)),
        ((40,), (40, 9)),
        ((1536, 16), (16, 1536)),  # Large tiles
        ((3, 9, 5), (5,)),
    ]:
        a, b = noise(*left), noise(*right, seed=1)
        assert_close(run("return a.matmul(b).read()", a=a, b=b), a @ b)
        assert run("return (await a.matmul(b).eval()).shape", a=a, b=b) == list((a @ b).shape)


@pytest.mark.parametrize("device", DEVICES)
def test_sizes(script, device):
    run = script(device)
    for size in [0, 1, 5, 16_385, 300_001, 2_200_003]:
        x = noise(size)
        assert run("return x.multiply(2).read()", x=x).tobytes() == (2 * x).astype("f4").tobytes()


def test_chains_stay_on_the_gpu(script):
    run = script("webgpu")
    x = noise(300, 300)
    body = """
      const y = await x.exp().matmul(x).eval();
      const z = await y.divide(1000).tanh().reshape([-1]).eval();
      const before = [await y.residentOn(), await z.residentOn(), counts.mapAsync];
      return [before, (await z.sum().read())[0], counts.mapAsync];"""
    before, total, read_count = run(body, x=x)
    assert before == [["webgpu:0"], ["webgpu:0"], 0]
    assert_close(total, np.tanh(np.exp(x) @ x / 1000).sum())
    assert read_count == 1
    assert "webgpu:0" in run("return x.sin().explain()", x=x)
    assert "webgpu" not in run("return (await x.to('cpu').eval()).sin().explain()", x=x)


def test_a_stroke_reads_nothing_back(script):
    body = """
      const torus = await be.torus(u);
      await torus.add(await be.array(new Float32Array(192 * 384), { shape: u.shape }));
      await torus.step(4);
      return counts.mapAsync;"""
    assert script("webgpu")(body, u=noise(192, 384)) == 0


@pytest.mark.parametrize(("prelude", "is_used"), [("", False), (AS_HARDWARE, True)])
def test_auto_tries_only_hardware(script, prelude, is_used):
    run = script("auto", WATCH_GPU + prelude)
    if not prelude and not run("return be.adapter.isSoftware"):
        pytest.skip("this adapter is hardware")
    x = noise(512, 512)
    # Enough work to repay the GPU's start at any speed of the CPU.
    body = """
      let y;
      for (let turn = 0; turn < 200 && (turn < 30 || !be.adapter.isSoftware); ++turn) {
        y = await x.matmul(x).read();
        if (counts.dispatchWorkgroups > 0) break;
      }
      return y;"""
    assert_close(run(body, x=x), x @ x)
    assert (run("return counts.dispatchWorkgroups") > 0) == is_used


@pytest.mark.parametrize("device", DEVICES)
def test_calls_may_overlap(script, device):
    x = noise(20_000)
    body = """
      const sums = [1, 2, 3, 4].map((n) => x.multiply(n).sum().read());
      x.dispose();
      return (await Promise.all(sums)).map(([sum]) => sum);"""
    assert_close(script(device)(body, x=x), x.sum() * np.arange(1, 5))


def test_long_and_shared_chains(script):
    run = script()
    x = np.arange(3.0)
    long = "let y = x; for (let n = 0; n < 30000; ++n) y = y.add(1); return y.read()"
    assert_close(run(long, x=x), x + 30_000)
    shared = "let y = x; for (let n = 0; n < 100; ++n) y = y.add(y); return y.read()"
    assert_close(run(shared, x=x), x * 2.0**100)


@pytest.mark.parametrize("device", DEVICES)
def test_disposing_frees_memory(script, device):
    # Together these would not fit the module's memory.
    body = """
      const elements = new Float32Array(2 ** 22);
      for (let turn = 0; turn < 150; ++turn) (await be.array(elements, { device })).dispose();
      return counts.createBuffer;"""
    assert script(device)(body) < 20


def diffused(u, steps, rate, decay):
    for _ in range(steps):
        mean = sum(np.roll(u, shift, axis) for shift in (-1, 1) for axis in (0, 1)) / 4
        u = np.clip((1 - rate - decay) * u + rate * mean, 0, 1)
    return u


@pytest.mark.parametrize("device", DEVICES)
def test_torus(script, device):
    run = script(device)
    for shape in [(1, 1), (5, 3), (67, 131), (192, 384)]:
        u = noise(*shape) / 2
        offsets = [(np.arange(n) - at) % n for n, at in zip(shape, (-1, 2), strict=True)]
        y, x = (np.minimum(d, n - d) for d, n in zip(offsets, shape, strict=True))
        cone = 0.5 * np.maximum(1 - np.hypot(y[:, None], x) / 6, 0)
        expected = diffused(np.minimum(diffused(u, 3, 0.25, 0.05) + cone, 1), 40, 0.6, 0.01)
        body = """
          const torus = await be.torus(u);
          torus.step(3);
          torus.activate(-1, 2, 6, 0.5);
          torus.setRule({ rate: 0.6, decay: 0.01 });
          torus.step(40);
          return torus.read();"""
        assert_close(run(body, u=u), expected)
        body = """
          const torus = await be.torus(u);
          torus.step(2);
          torus.add(row.to("cpu"));
          torus.step(1);
          return torus.read();"""
        row = noise(shape[1], seed=1) / 2
        raised = np.minimum(diffused(u, 2, 0.25, 0.05) + row, 1)
        assert_close(run(body, u=u, row=row), diffused(raised, 1, 0.25, 0.05))
        body = "const torus = await be.torus(u); await torus.fill(0.25); return torus.read()"
        assert_close(run(body, u=u), np.full(shape, 0.25))
    assert (run("return counts.dispatchWorkgroups") > 0) == (device == "webgpu")


def failure(code):
    return f"try {{ await {code} }} catch (error) {{ return error.name + ': ' + error.message }}"


MISTAKES = {
    "be.array([1, 2])": "TypeError: array: elements must be a Float32Array, not Array",
    "be.array(new Float64Array(2))": "TypeError: .*not Float64Array",
    "be.array(new Float32Array(6), [2, 3])": "TypeError: array: options",
    "be.array(new Float32Array(5), { shape: [2, 3] })": r"ShapeError: .*5 elements .*\[2, 3\]",
    "be.array(new Float32Array(6), { shape: [-2, -3] })": "ShapeError: .*negative",
    "be.array(new Float32Array(3), { shape: [1.5, 2] })": "TypeError: .*whole number, not 1.5",
    "be.array(new Float32Array(1), { device: 'cuda' })": 'ValueError: .*"webgpu", not "cuda"',
    "x.add(x.reshape([3, 2])).read()": r"ShapeError: add: cannot broadcast shapes \(2, 3\)",
    "x.add('1')": "TypeError: add: the operand .*not String",
    "x.add(be.array(new Float32Array(1)))": "TypeError: .*not Promise",
    "x.matmul(x).read()": "ShapeError: matmul: .*inner lengths are 3 and 2",
    "x.matmul(2)": "TypeError: matmul",
    "x.sum(2).read()": "AxisError",
    "x.sum(NaN)": "TypeError: sum: axis",
    "(x.dispose(), x.dispose(), x.sin().read())": "ValueError: this array has been disposed of",
    "big.add(big.reshape([-1, 1])).read()": "MemoryError",
    "big.add(big.reshape([-1, 1])).eval()": "MemoryError",
    "be.torus(big)": "(Value|Shape)Error: Torus",
    "be.torus(x, { rate: 3 })": "ValueError: .*unstable",
    "be.torus(x, { spread: 1 })": 'TypeError: torus: .*rate and decay, but not "spread"',
    "(await be.torus(x)).setRule(0.5)": "TypeError: setRule: rule must be an object",
    "(await be.torus(x)).add(x.reshape([-1, 1, 1]))": "ShapeError: Torus: cannot broadcast",
    "(await be.torus(x)).step(-1)": "ValueError: .*steps",
    "(await be.torus(x)).activate(0, undefined)": "TypeError: activate: x .*not undefined",
}


@pytest.mark.parametrize("device", DEVICES)
def test_mistakes_are_named_and_do_no_harm(script, device):
    run = script(device)
    x = noise(2, 3)
    for code, message in MISTAKES.items():
        assert re.match(message, run(failure(code), x=x, big=noise(2**16)) or ""), code
    assert_close(run("return x.sum().read()", x=x), x.sum())


def test_without_webgpu(script):
    run = script("auto", NO_WEBGPU)
    assert run("return [be.adapter, be.problem]") == [None, "this browser has no WebGPU."]
    x = noise(100_000)
    assert re.match("DeviceError: .*has no WebGPU", run(failure("x.to('webgpu').read()"), x=x))
    assert_close(run("return x.exp().read()", x=x), np.exp(x))


def test_lost_device(script):
    run = script("webgpu")
    x = noise(100_000)
    body = "globalThis.kept = await x.to('cpu').eval(); gpuDevice.destroy();"
    assert run(body + failure("x.exp().read()"), x=x).startswith("DeviceError: ")
    assert_close(run("return kept.exp().read()"), np.exp(x))


def test_the_manual(visit):
    text = (Path(__file__).parents[2] / "docs/browser.md").read_text()
    code = "\n".join(re.findall(r"^```js\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    expected = re.findall(r"console\.log\(.*\); // -> (.*)", code)
    assert expected
    for prelude in ["", NO_WEBGPU]:
        page = visit("blank", prelude)
        page.evaluate("globalThis.lines = []; console.log = (x) => { lines.push(String(x)) }; 0")
        page.route(
            "**/example.js", lambda to: to.fulfill(content_type="text/javascript", body=code)
        )
        page.evaluate("import('/example.js')")
        printed = iter(page.evaluate("lines"))
        assert all(line in printed for line in expected)
