"""The benchmark's report. What follows from times is tested on made-up ones with known answers."""

import json
import math
import re
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from breakeven._bench import findings, options
from breakeven._bench.compare import compare
from breakeven._bench.main import main
from breakeven._bench.page.document import page, plot
from breakeven._bench.records import Case, Prediction, Timing, judge
from breakeven._bench.report import contenders, energy
from breakeven._bench.report.curves import FRAMEWORKS
from breakeven._bench.report.nvml import Reading, Sensors
from breakeven._bench.report.workloads import WORKLOADS
from breakeven._bench.results import Record, Results
from breakeven._bench.sections import REPORT_SECTIONS, SECTIONS

SIZES = [10**power for power in range(2, 10)]


def timing(name, seconds, spread=0.01, sample_count=30):
    quartiles = (seconds * (1 - spread), seconds * (1 + spread))
    return Timing(name, seconds, quartiles, sample_count=sample_count)


def results_of(gpu="cuda", **sections):
    records = {name.replace("_", "-"): Record("", cases) for name, cases in sections.items()}
    return Results({}, {"cpu": "a processor"}, 2, False, records, gpu, "today")


def machine():
    """The CPU takes 1 ns an element, and the GPU 90 us + 0.1 ns, after 0.9 s to start."""

    def point(size):
        cpu, gpu = 1e-9 * size, 90e-6 + 0.1e-9 * size
        auto = min(cpu, gpu) * (2 if size == 1000 else 1)
        times = {"cpu": cpu, "cuda": gpu, "auto": auto}
        figures = {"input_bytes": 4 * size, "result_bytes": 0, "kept_bytes": 0, "flops": 0}
        return Case(
            f"chain {size}",
            [timing(f"breakeven {name}", seconds) for name, seconds in times.items()],
            subject="chain",
            size=size,
            figures=figures,
            predictions=[Prediction("breakeven auto", "sin", "cpu", 1.1 * auto, auto, "a reason")],
        )

    first = [timing("breakeven cpu", 1e-3), timing("breakeven cuda", 0.45 + 190e-6)]
    return results_of(
        curves=list(map(point, SIZES)),
        first_calls=[Case("chain", first, subject="chain", size=10**6)],
        peers=[Case("chain", [timing("NumPy", 50e-9)], subject="chain", size=100)],
        ceilings=[Case("copy", [timing("breakeven upload", 1 / 80)], subject="copy", size=1e9)],
        scripts=[Case("s", verdicts=[judge("", ratio, 1, "at most", 1)]) for ratio in (0.5, 1.2)],
    )


@pytest.mark.parametrize(
    ("gpu_seconds", "size"),
    [
        ([2, 2, 2, 2], None),
        ([0.5, 0.5, 0.5, 0.5], 1),
        ([4, 2, 0.5, 0.1], 10**1.5),
        ([0.5, 2, 1, 0.5], 100),  # A lead that does not last is no break-even.
        ([2, 0.5, 0.5, 2], None),
    ],
)
def test_break_even(gpu_seconds, size):
    sizes = [1, 10, 100, 1000]
    found = findings.break_even(dict.fromkeys(sizes, 1), dict(zip(sizes, gpu_seconds, strict=True)))
    assert found == pytest.approx(size)


def test_findings_on_a_known_machine():
    found = findings.workloads_of(machine())["chain"]
    assert found.warm_break_even == pytest.approx(1e5)
    assert found.cold_break_even == pytest.approx(5e8, rel=0.1)
    assert found.resident_break_even is None
    assert found.calls_to_repay() == 1
    assert found.needed_link_rate() == pytest.approx(4e9)
    assert found.against_best_peer() == ("NumPy", 100, pytest.approx(0.5))
    (share,) = found.shares()
    assert (share.limit, share.fraction) == ("upload", pytest.approx(0.5, rel=0.01))


def test_targets_on_a_known_machine():
    results = machine()
    verdicts = findings.targets_of(results)
    assert [verdict.ratio for verdict in verdicts] == pytest.approx([1, 2, 1.2, 0.1])
    assert [verdict.status for verdict in verdicts] == ["met", "missed", "missed", "met"]
    worst = findings.lags_behind_devices(results)[0]
    assert (worst.title, worst.rival, worst.reason) == (
        "chain 1000",
        "breakeven cpu",
        "on cpu: a reason",
    )
    assert {verdict.status for verdict in findings.targets_of(results_of())} == {"not measured"}


def test_automatic_placement_is_set_against_devices_used_in_the_same_way():
    times = {"cpu, copied": 4, "cuda, copied": 2, "auto, copied": 3, "cpu, shared": 1}
    case = Case("x", [timing(f"breakeven {name}", seconds) for name, seconds in times.items()])
    lags = findings.lags_behind_devices(results_of(other=[case], first_calls=[case]))
    assert [(lag.title, lag.ratio) for lag in lags] == [("other: x", 1.5)]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_text_stays_text():
    hostile = '"><script>alert(1)</script>&amp;'
    results = machine()
    results.devices["cpu"] = results.date = hostile
    results.cases("peers")[0].timings[0].name = hostile
    results.sections[hostile] = Record(hostile, [Case(hostile, notes=[hostile])], problem=hostile)
    results.sections["latency"] = Record(
        "", [Case(hostile, [Timing("cpu", percentile_seconds=[1])])]
    )
    parsed = Page(page(results))
    assert "script" not in parsed.tags
    assert all(link.startswith("#") for link in parsed.links)
    assert parsed.text.count(hostile) >= 8
    assert "break-even: 100k" in parsed.text


def test_the_plot_marks_where_the_curves_cross():
    picture = ElementTree.fromstring(plot(machine(), "chain"))
    (mark,) = picture.iterfind(".//*[@class='mark']")
    x = float(re.match(r"M([\d.]+)", mark.get("d"))[1])
    dots = [dot for dot in picture.iterfind(".//{*}circle") if ", 100k:" in dot[0].text]
    assert len(dots) == 3
    assert {(float(dot.get("cx")), dot.get("cy")) for dot in dots} == {(x, dots[0].get("cy"))}
    with pytest.raises(ValueError, match="they have chain"):
        plot(machine(), "chian")


def noisy_run(seed, slower=(), factor=1.0, machine_factor=1.0, noise=0.04):
    random = np.random.default_rng(seed)

    def case(number):
        ours, peer = machine_factor * random.lognormal(-7, noise, 2)
        ours *= factor if number in slower else 1
        return Case(
            str(number), [timing("breakeven cpu", ours, noise), timing("NumPy", peer, noise)]
        )

    return results_of(curves=list(map(case, range(200))))


def statuses(before, after):
    changes = compare(before, after, 0.1).changes
    return {int(one.key[1]): one.status for one in changes if one.status not in ("same", "noise")}


@pytest.mark.parametrize("seed", range(5))
def test_compare_tells_change_from_noise(seed):
    before = noisy_run(100 + seed)
    assert statuses(before, noisy_run(seed)) == {}
    assert statuses(before, noisy_run(seed, machine_factor=1.6)) == {}
    assert statuses(before, noisy_run(seed, {3, 7}, 1.6)) == {3: "SLOWER", 7: "SLOWER"}
    assert statuses(before, noisy_run(seed, {3}, 0.6)) == {3: "faster"}
    # Slowing all of breakeven, or half of it, must not pass for the machine's noise.
    assert statuses(before, noisy_run(seed, range(200), 1.8)) == dict.fromkeys(range(200), "SLOWER")
    assert statuses(before, noisy_run(seed, range(100), 2.5)) == dict.fromkeys(range(100), "SLOWER")


@pytest.mark.parametrize(
    ("after", "status"),
    [
        (timing("breakeven cpu", 1.05), 0),
        (timing("breakeven cpu", 1.3), 1),
        (timing("breakeven cpu", 1.3, spread=0.4), 0),
        (timing("breakeven cpu", 1.3, sample_count=1), 0),
        (timing("breakeven cpu", 0.5), 0),
        (Timing("breakeven cpu", problem="wrong result"), 1),
        (timing("breakeven cuda", 1), 2),
    ],
)
def test_the_exit_status_of_compare(tmp_path, after, status):
    results_of(x=[Case("y", [timing("breakeven cpu", 1)])]).save(tmp_path / "a")
    results_of(x=[Case("y", [after])]).save(tmp_path / "b")
    assert main(["compare", str(tmp_path / "a"), str(tmp_path / "b")]) == status


def test_a_section_that_breaks_is_a_regression():
    after = machine()
    after.sections["peers"] = Record("", problem="Segmentation fault")
    assert compare(machine(), after, 0.1).has_regression
    assert not compare(after, after, 0.1).has_regression


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: "",
        lambda text: "[]",
        lambda text: "[" * 100_000,
        lambda text: text[: len(text) // 2],
        lambda text: text.replace('"sections"', '"other"'),
        lambda text: text.replace('"median_seconds":', '"median_seconds":-'),
        lambda text: re.sub('"median_seconds":[^,]*', '"median_seconds":"1"', text),
        lambda text: re.sub('"median_seconds":[^,]*', '"median_seconds":NaN', text),
        lambda text: re.sub('"title":"[^"]*"', '"title":7', text),
        lambda text: re.sub('"size":[^,]*', '"size":"large"', text),
    ],
)
def test_unusable_results_are_named(tmp_path, capsys, spoil):
    path = tmp_path / "results.json"
    machine().save(path)
    path.write_text(spoil(path.read_text()))
    assert main(["compare", str(path), str(path)]) == 2
    assert main(["page", str(path), str(tmp_path / "page.html")]) == 1
    assert capsys.readouterr().err.count('results.json" is not JSON from breakeven-bench') == 2
    assert not (tmp_path / "page.html").exists()


def test_which_sections_run_and_where_results_go():
    plain = options.parse([])
    assert plain.sections == list(REPORT_SECTIONS)
    assert (plain.html.name, plain.json.name) == ("breakeven-report.html", "breakeven-report.json")
    assert options.parse(["--all"]).sections == list(SECTIONS)
    assert options.parse(["--small"]).html is options.parse(["--json", "x"]).html is None


@pytest.mark.parametrize("subject", WORKLOADS)
def test_workloads_accept_only_right_results(place, subject):
    problem = WORKLOADS[subject].make(WORKLOADS[subject].sizes[1])
    for way in (contenders.resident, contenders.round_trip):
        contender = way(problem, str(place))
        result = contenders.run_once(contender)
        contender.check(result)
    assert result.nbytes == pytest.approx(problem.result_bytes, abs=8)
    with pytest.raises(ValueError, match="wrong result"):
        problem.check(result + 1 if result.ndim else result * 1.01)
    for name in problem.peers.keys() - FRAMEWORKS.keys():
        problem.check(problem.peers[name]()(*problem.inputs))


def test_power_is_read_between_the_counter_s_jumps():
    # 300 W, with a counter that moves every 100 ms, and a power cap for the last quarter.
    readings = [
        Reading(tick / 100, 5 + 30_000 * (tick // 10), 1, 97, 1500, None, 0x05 if tick >= 48 else 1)
        for tick in range(64)
    ]
    figures, reasons = energy.summarise(readings)
    expected = {"watts": 300, "busy_percent": 97, "megahertz": 1500, "throttled_percent": 100 / 3}
    assert figures == pytest.approx(expected)
    assert reasons == ["power cap"]
    assert energy.summarise([Reading(0, milliwatts=70_000)]) == ({"watts": 70}, [])


def test_sensors_are_read(cuda):
    reading = Sensors("cuda").read()
    assert 100 <= reading.megahertz < 10_000
    assert 0 < reading.celsius < 120


def test_a_short_report_has_every_part(tmp_path):
    command = [sys.executable, "-m", "breakeven._bench", "--seconds", "0.5", "--gpu", "simulated"]
    text = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "The size from which the GPU is faster" in text
    sections = json.loads((tmp_path / "breakeven-report.json").read_text())["sections"]
    assert list(sections) == list(REPORT_SECTIONS)

    results = Results.load(tmp_path / "breakeven-report.json")
    assert list(findings.workloads_of(results)) == list(WORKLOADS)
    assert all(math.isfinite(verdict.ratio) for verdict in findings.targets_of(results))
    assert findings.workloads_of(results)["chain"].first
    written = (tmp_path / "breakeven-report.html").read_text()
    assert written == page(results)
    for part in ("ceilings", "workloads", "techniques", "latency", "cost-model", "whole-scripts"):
        assert f'<h2 id="{part}">' in written
    assert not compare(results, results, 0).has_regression
