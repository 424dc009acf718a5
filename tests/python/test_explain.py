import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from oracle import LARGE, computed, ordinary

import breakeven as be

pytestmark = pytest.mark.wgsl


def test_a_step_says_what_where_and_why(device):
    x = computed(ordinary(LARGE))
    with be.explain() as report:
        be.eval(be.sin(x) + 1)
    be.eval(be.cos(x))
    (step,) = report.steps
    assert "sin" in step.name
    assert step.device == device
    assert 0 < step.predicted_seconds < math.inf
    assert 0 < step.measured_seconds < math.inf
    assert step.reason
    assert all(text in str(report) for text in (step.name, str(device), step.reason))
    assert step.name in repr(step)


def test_small_ops_are_reported():
    x = be.asarray([1.0, 2.0])
    with be.explain() as report:
        x + x
    assert [(step.name.split()[0], step.device) for step in report.steps] == [("add", "cpu")]


def test_reports_nest_and_belong_to_their_thread():
    x = be.asarray([1.0, 2.0])
    with be.explain() as outer, ThreadPoolExecutor(1) as pool:
        pool.submit(be.cos, x).result()
        with pytest.raises(KeyError), be.explain() as inner:
            be.sin(x)
            raise KeyError
        be.exp(x)
    assert (len(inner.steps), len(outer.steps)) == (1, 2)


def test_the_trace_has_the_steps(device, tmp_path):
    with be.explain() as report:
        float(be.sum(be.sin(be.asarray(ordinary(LARGE)))))
    report.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    assert {step.name for step in report.steps} <= {span["name"] for span in spans}
    assert spans
    assert all(span["dur"] >= 0 and {"ts", "pid", "tid"} <= set(span) for span in spans)


def test_a_trace_that_cannot_be_written(tmp_path):
    with be.explain() as report:
        pass
    with pytest.raises(OSError, match="missing"):
        report.save_trace(str(tmp_path / "missing" / "trace.json"))
    assert list(tmp_path.iterdir()) == []


def test_calibrate_stores_rates(run_script, tmp_path):
    script = """
        import breakeven as be
        rates = be.calibrate()
        assert all(rate.value >= 0 and rate.name in repr(rate) for rate in rates)
        print(*{rate.unit for rate in rates if rate.device == "cpu"})
    """
    assert "B/s" in run_script(script, BREAKEVEN_CACHE_DIR=str(tmp_path / "cache")).split()
    assert any((tmp_path / "cache").iterdir())
