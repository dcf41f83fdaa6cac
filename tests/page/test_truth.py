"""G and R against a trained model, in the Compare view."""

import json
import zipfile

import pytest
from page_access import assert_accessible
from page_driver import button, train
from page_reading import download, results, run_binary, saved
from playwright.sync_api import expect

SETUP = "#/compare?preset=micro&test_size=60&valid_size=60&validations=0"
NOTE = "G and R are measured against the run teacher-seed1 (width 32)."


def measure(page, truth):
    page.get_by_label("Truth", exact=True).select_option(label=truth)
    button(page, "Measure G and R").click()


def exposure(page):
    return page.get_by_role("table", name="Exposure bias", exact=True)


def test_a_run_of_the_comparison_is_the_truth_as_on_the_command_line(visit, tmp_path):
    page = visit(SETUP + "&steps=40&samplers=teacher,slow=teacher+learning_rate=0.002")
    train(page)
    expect(button(page, "Measure G and R")).to_be_visible()
    expect(exposure(page)).to_have_count(0)
    before = results(page)

    measure(page, "teacher on booking, seed 1: width 32, 40 steps")
    expect(page.get_by_text(NOTE)).to_be_visible()
    shown = results(page, "Exposure bias")
    assert results(page) == before
    assert float(shown["teacher"]["G"]) == float(shown["teacher"]["R"]) == 0
    assert NOTE in download(page, "Save report")
    assert_accessible(page)

    zipfile.ZipFile(saved(page, button(page, "Download all runs"))).extractall(tmp_path)
    command = ["evaluate", "slow-seed1", "--truth", "teacher-seed1", "--device", "cpu", "--json"]
    native = json.loads(run_binary(*command, cwd=tmp_path))
    assert native["regret"] > 0.01
    assert float(shown["slow"]["R"]) == pytest.approx(native["regret"], abs=0.001)

    page.reload()
    expect(page.get_by_text(NOTE)).to_be_visible()
    measure(page, "No trained model")
    expect(exposure(page)).to_have_count(0)


def test_a_kept_run_with_another_tokeniser_is_refused_with_the_remedy(visit):
    page = visit(SETUP + "&steps=5&samplers=teacher&vocabulary=100")
    train(page)
    page.goto(page.url.partition("#")[0] + SETUP + "&steps=6&samplers=teacher")
    train(page)
    measure(page, "teacher on booking, seed 1: width 32, 5 steps")
    expect(page.get_by_role("alert")).to_contain_text("vocabulary=100")
    expect(exposure(page)).to_have_count(0)
