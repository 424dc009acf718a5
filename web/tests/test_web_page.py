"""The page, as a visitor uses it. Screenshots are left in build/web/screenshots."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from preludes import AS_HARDWARE, NO_ADAPTER, NO_WEBGPU, WATCH_GPU, WRONG_GPU

SCREENSHOTS = Path(__file__).parents[2] / "build/web/screenshots"
LOOKS = {"light": ("light", 1100), "dark": ("dark", 1100), "narrow": ("light", 360)}

expect.set_options(timeout=300_000)


def wait_for_cell(page, y, x, condition):
    """Waits until `red`, the cell's colour from 0 to 255, meets the condition."""
    page.wait_for_function(
        f"""() => {{
          const copy = new OffscreenCanvas(1, 1).getContext("2d");
          copy.drawImage(document.querySelector("canvas"), {-x}, {-y});
          const [red, , , opacity] = copy.getImageData(0, 0, 1, 1).data;
          return opacity > 0 && {condition};
        }}"""
    )


def test_race(visit):
    page = visit(prelude=WATCH_GPU, reduced_motion="reduce")
    expect(page.locator("#adapter")).to_contain_text("WebGPU on")
    page.get_by_role("button", name="Run").click()
    # Points appear while it runs.
    page.wait_for_selector(".mark, #progress.problem", state="attached")
    assert page.inner_text("#progress").startswith("Timing")
    expect(page.get_by_role("button", name="Run again")).to_be_visible()
    assert not page.inner_text("#race-problem")
    row_count = page.locator("tbody tr").count()
    assert page.inner_text("#progress") == f"Done. All {2 * row_count} answers were right."
    assert page.locator(".mark").count() == 4 * row_count
    assert page.evaluate("counts.dispatchWorkgroups") > row_count
    for verdict in page.locator("figure .note").all_inner_texts():
        assert re.fullmatch(r"In and out: the .*wins.*\nStaying: the .*wins.*", verdict)
    for name, (scheme, width) in LOOKS.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        page.screenshot(path=SCREENSHOTS / f"{name}.png", full_page=True)
        page.get_by_text("The numbers").click()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.get_by_text("The numbers").click()


def test_crossover_is_where_the_gpu_wins_for_good(visit):
    page = visit("blank")
    draw = """async (times) => {
      const { Plot } = await import("/page/plot.js");
      const sum = (await import("/page/workloads.js")).WORKLOADS.at(-1);
      const cpu = { copied: 0.1, resident: 1 };
      new Plot(document.body, sum).show(times.map((time, at) => (
        { size: sum.sizes[at], seconds: { cpu, webgpu: { copied: time, resident: time } } })));
    }"""
    page.evaluate(draw, [2, 0.5, 2, 0.5, 0.5])
    assert page.text_content(".note").splitlines() == [
        "In and out: the CPU still wins at 65,536 elements.",
        "Staying: the GPU wins from 16,384 elements.",
    ]
    assert page.locator(".crossing").count() == 1


def test_wrong_answers_are_caught(visit):
    page = visit(prelude=WRONG_GPU)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#progress")).to_contain_text("the GPU gave a wrong answer")
    assert page.locator(".mark").count() == 0


@pytest.mark.parametrize("prelude", [NO_WEBGPU, NO_ADAPTER], ids=["no WebGPU", "no adapter"])
def test_without_webgpu(visit, prelude):
    page = visit(prelude=prelude)
    expect(page.locator("#adapter")).to_contain_text("Everything here runs on the CPU")
    page.locator("canvas").scroll_into_view_if_needed()
    wait_for_cell(page, 96, 0, "red > 0")
    page.get_by_role("button", name="Run").click()
    page.wait_for_selector("tbody tr:nth-child(8)", state="attached")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#progress")).to_contain_text(re.compile(r"All \d+ answers were right"))
    assert page.locator(".cpu .mark").count() >= 16
    assert page.locator(".webgpu .mark").count() == 0
    page.screenshot(path=SCREENSHOTS / "no-webgpu.png", full_page=True)


@pytest.mark.parametrize("device", ["CPU", "GPU"])
def test_paint_spreads_around_the_edge(visit, device):
    page = visit(prelude=WATCH_GPU)
    page.get_by_label("Device").select_option(label=device)
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("button", name="Clear").click()
    wait_for_cell(page, 96, 0, "red == 0")
    canvas = page.locator("canvas")
    scale = canvas.bounding_box()["width"] / 384
    canvas.click(position={"x": 10.5 * scale, "y": 50.5 * scale})
    wait_for_cell(page, 50, 10, "red == 255")
    wait_for_cell(page, 50, 383, "red == 0")
    for _ in range(5):
        page.keyboard.press("ArrowDown")
    wait_for_cell(page, 70, 10, "red == 255")
    page.get_by_role("button", name="Resume").click()
    canvas.scroll_into_view_if_needed()
    wait_for_cell(page, 60, 383, "red > 50")
    expect(page.locator("#torus-speed")).to_contain_text(f"on the {device}")
    assert not page.inner_text("#torus-problem")
    assert device == "CPU" or page.evaluate("counts.dispatchWorkgroups") > 0


def test_page_survives_a_lost_gpu(visit):
    page = visit(prelude=WATCH_GPU + AS_HARDWARE)
    expect(page.locator("#adapter")).to_have_text("WebGPU on <b>Card</b>")
    page.locator("canvas").scroll_into_view_if_needed()
    expect(page.locator("#torus-speed")).to_contain_text("on the GPU")
    page.evaluate("gpuDevice.destroy()")
    expect(page.locator("#torus-problem")).to_contain_text("The grid moved to the CPU")
    page.locator("canvas").scroll_into_view_if_needed()
    expect(page.locator("#torus-speed")).to_contain_text("on the CPU")
    page.get_by_role("button", name="Run").click()
    page.wait_for_selector(".cpu .mark, #progress.problem", state="attached")
    assert page.inner_text("#progress").startswith("Timing")
    assert page.inner_text("#race-problem").startswith("The CPU went on alone from matmul of 16")
