"""`scripts/gpu-check` where something is wrong. `.ci/run` rehearses a whole one."""

import os
import subprocess
import sys

import pytest

from bench.counts.amd import slab_waits
from bench.counts.steps import idle_card
from bench.places import BINARY, ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these need Mesa's Vulkan driver")
SOFTWARE = {"VK_ICD_FILENAMES": f"/usr/share/vulkan/icd.d/lvp_icd.{os.uname().machine}.json"}


def gpu_check(folder, *flags, binary=BINARY, machine=SOFTWARE):
    command = [ROOT / "scripts" / "gpu-check", "--binary", binary, "--out", "out", *flags]
    environment = os.environ | machine | {"PYTHON": sys.executable}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "only --allow-software takes"),
        ({"binary": "nothing"}, "there is no file nothing"),
        ({"machine": {"VK_ICD_FILENAMES": "none.json"}}, "there is no GPU adapter"),
    ],
)
def test_it_stops_and_names_the_cause(tmp_path, given, cause):
    done = gpu_check(tmp_path, **given)
    assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr


def test_a_card_that_computes_wrongly_fails_and_the_time_limit_ends_the_check(tmp_path):
    done = gpu_check(tmp_path, "--minutes", "0.4", machine=SOFTWARE | idle_card(tmp_path))
    report = (tmp_path / "out" / "report.md").read_text("utf-8")
    assert done.returncode == 1 and "**failed**" in report and report in done.stdout
    assert "kernels: wrong results from embed" in report


def test_waits_between_a_slabs_loads_are_counted():
    load, wait = "\tbuffer_load_dwordx4 v[0:3]\n", "\ts_waitcnt vmcnt(0)\n"
    assert slab_waits("disasm:\n" + (load + wait) * 14) == 4
    assert slab_waits("disasm:\n" + load + wait + (load * 4 + wait * 4) * 3 + load) == 1
