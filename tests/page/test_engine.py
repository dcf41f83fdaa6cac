"""What the page gets from the engine that it shares with the command line."""

import json
import zipfile

from page_driver import ROOT, button, finish, train
from page_reading import give, kept, pass_step, reply, results, run_binary, saved, status
from playwright.sync_api import expect

MICRO = "#/compare?data=booking&preset=micro&device=cpu"


def all_runs(page, folder, name="runs.zip"):
    """Downloads every run, and gives the zip's path."""
    path = folder / name
    path.write_bytes(saved(page, button(page, "Download all runs")).read_bytes())
    return path


def log_of(folder):
    lines = (folder / "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    return [record for record in map(json.loads, lines) if record["event"] == "progress"]


def test_the_start_is_trained_once_and_each_run_equals_that_run_alone(visit, tmp_path):
    page = visit(MICRO + "&steps=80&samplers=teacher,noise")
    train(page)
    zipfile.ZipFile(all_runs(page, tmp_path)).extractall(tmp_path)
    teacher, noise = (log_of(tmp_path / f"{name}-seed1") for name in ("teacher", "noise"))
    # Two trainings of the first quarter would not have taken the very same time.
    shared = sum(record["step"] <= 20 for record in teacher)
    assert teacher[shared - 1]["step"] == 20
    assert teacher[:shared] == noise[:shared]
    assert teacher[shared]["loss"] != noise[shared]["loss"]

    alone = visit(MICRO + "&steps=80&samplers=noise")
    train(alone)
    assert results(alone)["noise"]["PPL"] == results(page)["noise"]["PPL"]


def test_a_downloaded_run_has_the_checkpoints_that_the_command_line_keeps(visit, tmp_path):
    page = visit(MICRO + "&steps=80")
    train(page)
    zipfile.ZipFile(all_runs(page, tmp_path)).extractall(tmp_path / "page")
    command = ["compare", "--preset", "micro", "--steps", 80, "--device", "cpu"]
    run_binary(*command, "--out", tmp_path / "own")

    def names(place):
        run = tmp_path / place / "adapbridge-seed1"
        files = [path.relative_to(run) for path in run.rglob("*") if path.is_file()]
        return sorted(str(path.parent if "tfevents" in path.name else path) for path in files)

    assert names("page") == names("own")
    evaluate = ["evaluate", tmp_path / "page" / "adapbridge-seed1", "--checkpoint", "average"]
    scores = json.loads(run_binary(*evaluate, "--json"))
    assert scores["weights"] == "the mean of steps 60, 70, 80"


def test_zips_of_two_experiments_are_two_comparisons(visit, tmp_path):
    zips = []
    for seed, steps in [(1, 3), (2, 9)]:
        page = visit(MICRO + f"&samplers=teacher&seed={seed}&steps={steps}")
        train(page)
        zips.append(tmp_path / f"{seed}.zip")
        zips[-1].write_bytes(saved(page, button(page, "run.zip")).read_bytes())
    expected = results(page)

    other = visit("#/compare")
    give(other, "Open run files", zips)
    finish(other)
    expect(kept(other)).to_have_count(2)
    assert results(other)["teacher"]["PPL"] == expected["teacher"]["PPL"]


def test_a_comparison_comes_back_as_it_was_downloaded(visit, tmp_path):
    variants = "z=adapbridge+gamma=0.5,a=adapbridge+gamma=0.7,m=adapbridge+gamma=0.9"
    page = visit(MICRO + f"&steps=8&samplers={variants}")
    train(page)
    other = visit("#/compare")
    give(other, "Open run files", all_runs(page, tmp_path))
    finish(other)
    assert list(results(other)) == ["z", "a", "m"]
    expect(other.get_by_label("Steps", exact=True)).to_have_value("8")

    page = visit(MICRO + "&steps=100000&seeds=3")
    button(page, "Train").click()
    pass_step(page, 0)
    button(page, "Pause").click()
    expect(status(page)).to_contain_text("Paused at")
    give(other, "Open run files", all_runs(page, tmp_path, "paused.zip"))
    expect(status(other)).to_contain_text("0 of 6 runs done")


def test_a_finished_run_replies_with_the_weights_that_were_scored(visit, tmp_path):
    # So high a rate leaves the last weights far from the mean of all eight validations' weights.
    settings = "&select=average&keep=8&learning_rate=0.03&decay=constant"
    page = visit(MICRO + "&steps=160&samplers=teacher" + settings)
    train(page)
    zipfile.ZipFile(all_runs(page, tmp_path)).extractall(tmp_path)
    samples = json.loads((tmp_path / "teacher-seed1" / "scores.json").read_text("utf-8"))["samples"]
    for sample in samples[:6]:
        page.get_by_label("Context", exact=True).fill(sample["context"])
        expect(reply(page, "teacher")).to_have_text(sample["reply"])


def test_a_variant_on_the_same_worker_gets_its_own_tokeniser(visit, tmp_path):
    one_core = "Object.defineProperty(navigator, 'hardwareConcurrency', {value: 1})"
    page = visit(MICRO + "&steps=2&samplers=teacher,spaced=teacher+tokenize=space", script=one_core)
    train(page)
    archive = zipfile.ZipFile(all_runs(page, tmp_path))
    usual, spaced = (archive.read(f"{name}-seed1/tokenizer.json") for name in ("teacher", "spaced"))
    assert usual != spaced
    curves = page.get_by_role("region", name="Curves")
    expect(curves).to_contain_text("of spaced are on other data or per other tokens")


def test_long_pairs_get_a_length_that_fits_them(visit):
    page = visit("#/compare?data=own&preset=micro&steps=2&samplers=teacher")
    page.get_by_label("Or paste").fill("".join(f"say {n}\t{'so on ' * 80}\n" for n in range(20)))
    expect(page.locator("#reading")).to_contain_text("`max_length` is 256")


def test_a_stored_study_opens_as_its_comparison_and_its_fork(visit):
    page = visit("#/compare")
    give(page, "Choose a folder", ROOT / "tests" / "stored" / "study-1")
    finish(page)
    assert results(page)["noise"]["PPL"] == "1.53"
    kept(page).filter(has_text="rare").get_by_role("button", name="Open").click()
    expect(page.get_by_role("heading", name="Results teacher")).to_be_visible()
    shown = {name: row["PPL"] for name, row in results(page).items()}
    assert shown == {"teacher": "1.86", "rare": "2.06"}


def test_a_stored_download_opens_with_its_scores_here_and_on_the_command_line(visit, tmp_path):
    download = ROOT / "tests" / "stored" / "download-1.zip"
    # The page that wrote the zip showed these perplexities.
    expected = {"teacher": "6.90", "rare": "9.20"}
    page = visit("#/compare")
    give(page, "Open run files", download)
    finish(page)
    assert {name: row["PPL"] for name, row in results(page).items()} == expected

    zipfile.ZipFile(download).extractall(tmp_path)
    command = ["compare", "--reuse", "--out", tmp_path, "--device", "cpu", "--json"]
    scores = json.loads(run_binary(*command))["samplers"]
    assert {name: f"{row['ppl']:.2f}" for name, row in scores.items()} == expected
