"""Objectives in the page: choosing one, its curve, and its replies in Inspect."""

from page_access import assert_accessible
from page_driver import button, train
from page_reading import results
from playwright.sync_api import expect

LEARNED = "The replies that the model learns from"


def test_a_sampler_and_an_objective_train_as_a_pair_and_inspect_shows_the_rewards(visit):
    page = visit("#/compare?preset=micro&steps=40&samplers=teacher")
    page.get_by_text("A sampler with an objective").click()
    page.get_by_label("What the decoder reads").select_option("noise")
    button(page, "Add the pair").click()
    train(page)
    assert list(results(page)) == ["teacher", "noise+reward"]
    expect(page.get_by_role("group", name="What the model's own replies earn")).to_be_visible()
    assert "noise%2Breward" in page.url

    page.get_by_role("link", name="Inspect", exact=True).click()
    page.get_by_role("combobox", name="Model").select_option(label="Live: noise+reward")
    table = page.get_by_role("table", name=LEARNED)
    expect(table.get_by_role("rowheader", name="the model")).to_have_count(8)
    expect(table.get_by_role("columnheader", name="reward")).to_be_visible()
    assert_accessible(page)


def test_distil_learns_from_a_grammar_and_says_what_it_lacks_on_other_text(visit):
    page = visit("#/compare?data=grammar&preset=micro&steps=40&validations=1&samplers=distil")
    train(page)
    page.get_by_role("link", name="Inspect", exact=True).click()
    expect(page.get_by_role("table", name=LEARNED)).to_be_visible()
    expect(page.get_by_text("KL(truth ‖ model)")).to_be_visible()

    page = visit("#/compare?preset=micro&steps=40&samplers=teacher,distil")
    button(page, "Train").click()
    expect(page.get_by_role("alert").first).to_contain_text("needs a truth")
