"""Links, settings and errors."""

import re

import pytest
from page_driver import button, train
from page_reading import results
from playwright.sync_api import expect

SAMPLERS = ["teacher", "scheduled", "word-oracle", "sentence-oracle", "adapbridge"]


def test_any_hash_leads_to_a_comparison_that_is_ready_to_run(visit, address):
    page = visit("#/elsewhere")
    expect(page).to_have_url(address + "#/compare")
    expect(page.get_by_label("Corpus")).to_have_value("booking")
    expect(page.get_by_role("checkbox")).to_have_count(len(SAMPLERS))
    chosen = [name for name in SAMPLERS if page.get_by_label(name, exact=True).is_checked()]
    assert chosen == ["teacher", "adapbridge"]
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
    page = visit("#/compare?preset=micro&steps=4&start=0&alpha=1", width=360)
    page.get_by_label("Corpus").select_option("booking-zh")
    for name in SAMPLERS:
        page.get_by_label(name, exact=True).check()
    train(page)
    assert list(results(page)) == SAMPLERS
    expect(page).to_have_url(re.compile(r"data=booking-zh&preset=micro&steps=4&.*alpha=1"))
    assert page.evaluate("document.documentElement.scrollWidth") == 360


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
        ("width=2048\nheads=16\nencoder_layers=4", "`base`"),
    ]:
        page.get_by_label("More settings").fill(setting)
        button(page, "Train").click()
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.get_by_label("More settings")).to_have_value(setting)
        assert results(page) == before


@pytest.mark.parametrize("file", ["adapbridge-worker_bg.wasm", "corpora/booking.tsv"])
def test_a_file_that_fails_to_load_is_named_and_tried_again(visit, file):
    page = visit("#/compare?preset=micro&steps=2", files={file: {"status": 404}})
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text(f"could not load {file}")

    page.context.unroute_all()
    train(page)
    assert list(results(page)) == ["teacher", "adapbridge"]
