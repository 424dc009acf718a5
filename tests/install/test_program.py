import json
import math
import os
from importlib import metadata

import pytest
from installed import run, script

import breakeven as be


@pytest.fixture
def breakeven(tmp_path):
    def call(*arguments, **options):
        defaults = {"BREAKEVEN_CACHE_DIR": tmp_path / "cache", "BREAKEVEN_DEVICE": "auto"}
        return run(script("breakeven"), *arguments, **defaults | options)

    return call


def test_version_is_the_package_version(breakeven):
    assert breakeven("--version").stdout == f"breakeven {metadata.version('breakeven')}\n"


def test_help_lists_the_commands(breakeven):
    text = breakeven("--help").stdout
    assert "info" in text
    assert "calibrate" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "[OPTIONS]"),
        (["inf"], "inf"),
        (["info", "--jsn"], "--jsn"),
        (["calibrate", "x1"], "x1"),
    ],
)
def test_bad_usage(breakeven, arguments, message):
    result = breakeven(*arguments, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_info_agrees_with_python(breakeven, tmp_path):
    info = json.loads(breakeven("info", "--json", BREAKEVEN_THREADS=3).stdout)
    assert info["thread_count"] == 3
    assert info["cache_directory"] == str(tmp_path / "cache")
    usable = [device["device"] for device in info["devices"] if device["usable"]]
    assert usable == [str(device) for device in be.devices()]


def test_info_says_why_there_is_no_gpu(breakeven):
    info = json.loads(breakeven("info", "--json", CUDA_VISIBLE_DEVICES="").stdout)
    cpu, cuda = info["devices"][:2]
    assert cpu["usable"]
    assert not cuda["usable"]
    text = breakeven("info", CUDA_VISIBLE_DEVICES="").stdout
    assert cpu["description"] in text
    assert f"cannot be used: {cuda['problem']}" in text


@pytest.mark.parametrize("name", ["BREAKEVEN_THREADS", "BREAKEVEN_DEVICE"])
def test_bad_setting_is_named(breakeven, name):
    result = breakeven("info", status=1, **{name: "plenty"})
    assert "plenty" in result.stderr
    assert result.stdout == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_failed_output_is_an_error(breakeven):
    with open("/dev/full", "w") as full:
        assert "cannot write" in breakeven("info", stdout=full, status=1).stderr


def test_calibrate_stores_and_prints_rates(breakeven, tmp_path):
    rates = json.loads(breakeven("calibrate", "--json").stdout)["rates"]
    measured = {rate["device"] for rate in rates}
    usable = {str(device) for device in be.devices()}
    assert {name for name in usable if not name.startswith("webgpu")} <= measured <= usable
    assert all(0 < rate["value"] < math.inf for rate in rates)
    assert any((tmp_path / "cache").iterdir())
    text = breakeven("calibrate").stdout
    assert all(rate["name"] in text for rate in rates)


def test_calibrate_names_a_cache_that_cannot_be_written(breakeven, tmp_path):
    (tmp_path / "file").touch()
    result = breakeven("calibrate", status=1, BREAKEVEN_CACHE_DIR=tmp_path / "file" / "cache")
    assert str(tmp_path / "file") in result.stderr
