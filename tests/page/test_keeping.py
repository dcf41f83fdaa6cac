"""Runs outlast the page, and pass between it and the command line."""

import json
import shutil
import signal
import subprocess
import time
import zipfile

import pytest
from page_driver import ROOT, button, finish, train
from page_reading import (
    BINARY,
    LONG_RUN,
    download,
    give,
    kept,
    losses,
    pass_step,
    pause,
    records,
    reply,
    results,
    run_binary,
    saved,
    status,
    step,
)
from page_storage import STORED, fill_storage
from playwright.sync_api import expect

STEPS = 400
# A sampler's argmax would let rounding part the binary's run from the page's.
RUN = f"#/compare?data=booking&preset=micro&steps={STEPS}&samplers=noise&device=cpu"
COMMAND = ["train", "--data", "booking", "--preset", "micro", "--sampler", "noise"]
COMMAND += ["--steps", STEPS, "--device", "cpu", "--set", "trace_every=20"]
PAIRS = "".join(f"say {number}\tthe number is {number}\n" for number in range(40))


def start_and_pause(page):
    button(page, "Train").click()
    pass_step(page, 0)
    return pause(page)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The binary's uninterrupted run: its folder and its scores."""
    folder = tmp_path_factory.mktemp("whole") / "run"
    return folder, json.loads(run_binary(*COMMAND, "--out", folder, "--json"))


def logged(folder):
    return losses(records((folder / "metrics.jsonl").read_text(encoding="utf-8")))


def test_a_run_resumed_after_reloads_equals_one_left_alone(visit):
    alone = visit(RUN)
    train(alone)
    page = visit(RUN)
    paused_at = start_and_pause(page)
    assert paused_at < STEPS

    page.reload()
    expect(status(page)).to_have_text(f"Paused at step {paused_at} of {STEPS}")
    expect(reply(page, "noise")).not_to_be_empty()
    button(page, "Resume").click()
    pass_step(page, paused_at)
    # A run that was training goes on unasked.
    page.reload()
    finish(page)
    logs = [losses(records(download(each, "metrics.jsonl"))) for each in (page, alone)]
    assert logs[0] == pytest.approx(logs[1], rel=1e-12)
    assert results(page)["noise"]["PPL"] == results(alone)["noise"]["PPL"]


def test_kept_runs_are_listed_opened_and_deleted(visit, address):
    asked = "(navigator.storage ?? {}).persist = async () => (window.asked = true)"
    page = visit("#/compare?preset=micro&steps=3&samplers=teacher", script=asked)
    train(page)
    first = results(page)
    assert page.evaluate("window.asked")
    page.get_by_label("Seed", exact=True).fill("2")
    train(page)
    expect(kept(page)).to_have_count(2)

    later = page.context.new_page()
    page.close()
    later.goto(address + "#/compare")
    expect(later.get_by_label("Seed", exact=True)).to_have_value("2")
    kept(later).filter(has_text="seed 1").get_by_role("button", name="Open").click()
    expect(later.get_by_role("heading", name="Results teacher")).to_contain_text("seed 1")
    assert results(later) == first

    kept(later).filter(has_text="seed 2").get_by_role("button", name="Delete").click()
    expect(kept(later).filter(has_text="seed 2")).to_contain_text("Deleted.")
    later.reload()
    expect(kept(later)).to_have_count(1)


def test_a_comparison_stored_in_format_1_opens_and_goes_on(visit, address):
    page = visit("icon.svg")
    fill_storage(page, STORED)
    page.goto(address + "#/compare")
    expect(status(page)).to_contain_text("Paused at step")
    expect(page.locator("#reading")).to_contain_text("pasted.tsv: 40 pairs")
    stored = json.loads(next(STORED.glob("files/*/0/outcome.json")).read_text(encoding="utf-8"))

    button(page, "Resume").click()
    finish(page)
    table = results(page)
    assert list(table) == ["short", "adapbridge"]
    assert table["short"]["PPL"] == f"{stored['summary']['ppl']:.2f}"
    log = records(download(page, "adapbridge: metrics.jsonl"))
    before = records(next(STORED.glob("files/*/1/metrics.jsonl")).read_text(encoding="utf-8"))
    assert log[: len(before)] == before != log


def test_the_pages_run_resumes_in_the_command_line(visit, whole, tmp_path):
    page = visit(RUN)
    paused_at = start_and_pause(page)
    zipfile.ZipFile(saved(page, button(page, "run.zip"))).extractall(tmp_path)

    folder = tmp_path / "noise-seed1"
    scores = json.loads(run_binary("train", "--out", folder, "--device", "cpu", "--json"))
    assert scores["resumed_from_step"] == paused_at
    assert scores["ppl"] == pytest.approx(whole[1]["ppl"], rel=0.01)
    assert logged(folder) == pytest.approx(logged(whole[0]), rel=0.01)


def test_a_run_on_a_pasted_corpus_takes_it_along_both_ways(visit, tmp_path):
    page = visit(LONG_RUN.replace("100000", "1500") + "&data=own&samplers=teacher")
    page.get_by_label("Or paste").fill(PAIRS)
    paused_at = start_and_pause(page)
    zipfile.ZipFile(saved(page, button(page, "Download all runs"))).extractall(tmp_path)
    scores = json.loads(run_binary("train", "--out", tmp_path / "teacher-seed1", "--json"))
    assert (scores["resumed_from_step"], scores["steps"]) == (paused_at, 1500)

    other = visit("#/compare")
    give(other, "Choose a folder", tmp_path / "teacher-seed1")
    expect(other.get_by_role("alert")).to_contain_text("pasted.tsv: give that file")
    give(other, "Choose a folder", tmp_path)
    finish(other)
    assert float(results(other)["teacher"]["PPL"]) == pytest.approx(scores["ppl"], abs=0.011)


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interrupted") / "run"
    with subprocess.Popen([BINARY, *map(str, COMMAND), "--out", folder]) as training:
        log = folder / "metrics.jsonl"
        while training.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.005)
        training.send_signal(signal.SIGINT)
    assert not (folder / "model.safetensors").exists()
    return folder


@pytest.mark.parametrize("form", ["zip", "files"])
def test_the_command_lines_run_resumes_in_the_page(visit, whole, interrupted, form, tmp_path):
    page = visit("#/compare")
    files = [path for path in interrupted.iterdir() if path.is_file()]
    zipped = shutil.make_archive(tmp_path / "run", "zip", interrupted.parent)
    give(page, "Open run files", zipped if form == "zip" else files)
    assert 0 < step(page) < STEPS

    button(page, "Resume").click()
    finish(page)
    log = losses(records(download(page, "metrics.jsonl")))
    assert log == pytest.approx(logged(whole[0]), rel=0.01)
    assert float(results(page)["noise"]["PPL"]) == pytest.approx(whole[1]["ppl"], rel=0.01)


def test_the_command_lines_comparison_opens_with_its_variants_and_scores(visit, tmp_path):
    command = ["compare", "--data", "grammar", "--steps", 20, "--device", "cpu", "--json"]
    command += ["--samplers", "teacher,loose=adapbridge gamma=0.5", "--out", tmp_path / "runs"]
    scores = json.loads(run_binary(*command))["samplers"]
    page = visit("#/compare")
    give(page, "Choose a folder", tmp_path / "runs")
    finish(page)
    shown = {name: float(row["PPL"]) for name, row in results(page).items()}
    assert shown == pytest.approx({name: row["ppl"] for name, row in scores.items()}, abs=0.011)


def test_files_that_hold_no_whole_run_are_refused_and_nothing_is_lost(visit, whole):
    page = visit("#/compare?preset=micro&steps=3")
    train(page)
    before = results(page)
    state = (whole[0] / "resume.safetensors").read_bytes()
    for name, contents, message in [
        ("notes.txt", b"hello", "hold no run"),
        ("run.zip", b"PK\x03\x04 and no more", "run.zip: not a whole zip"),
        ("resume.safetensors", state[: len(state) // 2], "not a whole AdapBridge checkpoint"),
    ]:
        give(page, "Open run files", {"name": name, "mimeType": "a/b", "buffer": contents})
        expect(page.get_by_role("alert")).to_contain_text(message)
        assert results(page) == before


def test_a_format_1_run_folder_opens(visit):
    page = visit("#/compare")
    give(page, "Choose a folder", ROOT / "tests" / "stored" / "format-1")
    finish(page)
    assert len(results(page)) == 1
