"""Decoder-only models in the page, on pairs and on plain text."""

import json

import pytest
from page_driver import train
from page_reading import file, give, reply, results, run_binary
from playwright.sync_api import expect

SMALL = "#/compare?preset=micro&steps=4&test_size=8&valid_size=8&validations=0"
LLAMA = ["norm_kind=rms", "activation=swiglu", "positions=rotary", "key_heads=1", "biases=false"]
STORY = "".join(f"On day {day} the king went out, and then came home.\n" for day in range(200))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_the_shipped_text_trains_as_on_the_command_line(visit, tmp_path, device):
    link = [SMALL, "data=tales", "samplers=adapbridge", f"device={device}", *LLAMA]
    page = visit("&".join(link), webgpu=device == "gpu")
    train(page, 240)
    expect(reply(page, "adapbridge")).to_be_visible()

    settings = [*SMALL.split("&")[1:], *LLAMA]
    command = [
        "train",
        "--data",
        "tales",
        "--preset",
        "micro",
        "--sampler",
        "adapbridge",
        "--device",
        "cpu",
        "--json",
    ]
    command += [part for setting in settings for part in ("--set", setting)]
    native = json.loads(run_binary(*command, cwd=tmp_path))
    assert float(results(page)["adapbridge"]["PPL"]) == pytest.approx(native["ppl"], rel=0.001)


def test_a_file_of_plain_text_asks_for_a_decoder_and_then_trains(visit):
    own = SMALL + "&data=own&samplers=teacher"
    page = visit(own)
    give(page, "Choose files", file("story.txt", STORY.encode()))
    expect(page.get_by_role("alert")).to_contain_text("architecture=decoder")

    page = visit(own + "&architecture=decoder")
    give(page, "Choose files", file("story.txt", STORY.encode()))
    expect(page.locator("#reading")).to_contain_text("plain text")
    train(page)


def test_pasted_text_is_plain_text_when_the_settings_say_so(visit):
    page = visit(SMALL + "&data=own&samplers=teacher&architecture=decoder&kind=text")
    page.get_by_label("Or paste").fill(STORY)
    expect(page.locator("#reading")).to_contain_text("plain text")
    train(page)
