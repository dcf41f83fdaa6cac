"""A real run's event file, as TensorBoard's own reader sees it."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("ADAPBRIDGE_BINARY", ROOT / "target" / "release" / "adapbridge")
TAGS = {
    "progress": ["train/loss"]
    + [f"sampler/{key}" for key in ("alpha", "beta", "accepted", "changed", "new")],
    "validation": ["valid/ppl"],
    "grammar": [
        f"grammar/{key}"
        for key in ("error_on_gold", "regret", "recovery", "valid_greedy", "valid_sampled")
    ],
}


def train(run, steps):
    flags = (
        f"--data grammar --sampler adapbridge --preset micro --device cpu --steps {steps} --json"
    )
    return [BINARY, "train", *flags.split(), "--out", run]


def reader(run):
    return EventAccumulator(str(run / "tensorboard"), size_guidance={"scalars": 0})


def assert_shows_the_log(board, run):
    board.Reload()
    records = [json.loads(line) for line in (run / "metrics.jsonl").read_text("utf-8").splitlines()]
    assert sorted(board.Tags()["scalars"]) == sorted(sum(TAGS.values(), []))
    for event, tags in TAGS.items():
        for tag in tags:
            key = tag.split("/")[1]
            logged = [record for record in records if record["event"] == event and key in record]
            shown = board.Scalars(tag)
            assert [point.step for point in shown] == [record["step"] for record in logged], tag
            assert [point.value for point in shown] == pytest.approx([r[key] for r in logged]), tag
            elapsed = shown[-1].wall_time - shown[0].wall_time
            assert elapsed == pytest.approx(logged[-1]["seconds"] - logged[0]["seconds"], abs=1e-3)


def test_tensorboard_shows_every_measure_of_the_log(tmp_path):
    subprocess.run(train(tmp_path, 40), check=True, capture_output=True)
    assert_shows_the_log(reader(tmp_path), tmp_path)


def test_after_a_kill_and_a_resume_each_step_is_shown_once(tmp_path):
    board, deadline = reader(tmp_path), time.monotonic() + 120
    with subprocess.Popen(train(tmp_path, 300), stderr=subprocess.DEVNULL) as run:
        while not (tmp_path / "tensorboard").exists() or not board.Reload().Tags()["scalars"]:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        run.kill()
    assert run.returncode == -signal.SIGKILL
    subprocess.run(train(tmp_path, 300), check=True, capture_output=True)
    for watching in (board, reader(tmp_path)):
        assert_shows_the_log(watching, tmp_path)
