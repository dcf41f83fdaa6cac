"""Links, settings and errors."""

import re

import pytest
from page_access import assert_accessible
from page_driver import button, train
from page_reading import results
from playwright.sync_api import expect

SAMPLERS = [
    "teacher",
    "scheduled",
    "word-oracle",
    "sentence-oracle",
    "adapbridge",
    "noise",
    "slips",
    "confidence",
    "decoding-steps",
    "parallel",
    "reward",
    "distil",
]


def test_compare_opens_ready_to_run(visit, address):
    page = visit("#/compare")
    expect(page.get_by_label("Corpus", exact=True)).to_have_value("booking")
    expect(page.get_by_role("checkbox")).to_have_count(len(SAMPLERS))
    chosen = [name for name in SAMPLERS if page.get_by_label(name, exact=True).is_checked()]
    assert chosen == ["teacher", "adapbridge", "reward"]
    expect(page.locator("#estimate")).to_contain_text(re.compile(r"takes about \d"))
    credits = page.get_by_role("link", name="corpus credits").get_attribute("href")
    assert "Tatoeba" in page.request.get(address + credits).text()


def test_a_link_presets_the_form(visit, address):
    page = visit("#/compare?steps=4&data=chat&preset=micro&device=cpu&samplers=scheduled&clip=2")
    shown = {"Corpus": "chat", "Preset": "micro", "Steps": "4", "Device": "cpu"}
    for label, value in shown.items():
        expect(page.get_by_label(label, exact=True)).to_have_value(value)
    expect(page.get_by_label("More settings")).to_have_value("clip=2\n")
    expect(page.get_by_role("checkbox", checked=True)).to_have_accessible_name("scheduled")

    page.goto(address + "#/compare?data=nowhere")
    expect(page.get_by_role("alert")).to_contain_text("unknown corpus `nowhere`")


def test_all_samplers_run_on_a_phone_and_the_address_keeps_the_choices(visit):
    page = visit("#/compare?preset=micro&steps=4&start=0&alpha=1", width=360, touch=True)
    page.get_by_label("Corpus", exact=True).select_option("booking-zh")
    # This corpus has no truth to distil.
    names = [name for name in SAMPLERS if name != "distil"]
    for name in names:
        page.get_by_label(name, exact=True).check()
    train(page)
    assert list(results(page)) == names
    expect(page).to_have_url(re.compile(r"data=booking-zh&preset=micro&steps=4&.*alpha=1"))
    assert_accessible(page)


def test_a_bad_setting_is_named_and_loses_nothing(visit):
    page = visit("#/compare?preset=micro&steps=3&dropout=0")
    train(page)
    before = results(page)
    for setting, message in [
        ("dropuot=0", "unknown setting `dropuot`"),
        ("dropout=2", "bad setting `dropout`"),
        ("dropout", "key=value"),
        ("alpha=7", "alpha"),
        ("test=['chat']", "cannot set `train`, `valid` or `test`"),
        ("width=2048\nheads=16\nencoder_layers=4", "too large for this device"),
    ]:
        page.get_by_label("More settings").fill(setting)
        button(page, "Train").click()
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.get_by_label("More settings")).to_have_value(setting)
        assert results(page) == before


@pytest.mark.parametrize("file", ["adapbridge-worker_bg.wasm", "corpora/booking.tsv"])
def test_a_file_that_fails_to_load_is_named_and_tried_again(visit, file):
    page = visit("#/compare?preset=micro&steps=2", files={file: {"status": 404}})
    expect(page.get_by_role("alert")).to_contain_text(f"could not load {file}")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text(f"could not load {file}")

    page.context.unroute_all()
    train(page)
    assert list(results(page)) == ["teacher", "adapbridge"]


def test_one_sampler_under_several_settings_with_intervals_over_seeds(visit):
    page = visit("#/compare?preset=micro&steps=12&start=0&beta=0&samplers=teacher&seeds=3")
    page.get_by_text("One sampler under several settings").click()
    page.get_by_label("Setting", exact=True).fill("alpha")
    page.get_by_label("Values").fill("0.2, 1")
    button(page, "Add variants").click()
    train(page)

    table = results(page)
    assert list(table) == ["teacher", "alpha-0_2", "alpha-1"]
    assert all(" ± " in row["PPL"] for row in table.values())
    none, some, most = (float(row["accepted"].split()[0]) for row in table.values())
    assert none == 0 and 10 < some < 30 and most > 90

    shared = visit(page.url[page.url.index("#") :])
    expect(shared.get_by_role("checkbox", checked=True)).to_have_count(3)
    expect(shared.get_by_label("Number of seeds")).to_have_value("3")
