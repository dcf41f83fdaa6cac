"""Routes, links for teachers, the keyboard, and what the first view loads."""

import re

import pytest
from page_access import assert_accessible
from page_driver import ROOT, button, finish, first_view, gzipped, train, trainer_files
from page_reading import download, results
from playwright.sync_api import expect

VIEWS = ["Learn", "Inspect", "Compare", "Rate"]


def current(page):
    return page.get_by_role("navigation", name="Views").locator("[aria-current=page]")


@pytest.mark.parametrize("fragment", ["", "#/elsewhere"])
def test_the_page_opens_on_learn(visit, address, fragment):
    page = visit(fragment)
    expect(current(page)).to_have_text("Learn")
    expect(page).to_have_url(re.compile(re.escape(address) + "#/learn"))


def test_the_first_view_and_the_trainer_keep_to_their_download_sizes(visit):
    files = first_view(visit())
    assert any(file.suffix == ".wasm" for file in files)
    assert gzipped(files) <= 500_000
    assert gzipped(trainer_files()) <= 4_500_000


def test_a_view_whose_code_is_gone_offers_a_reload(visit):
    page = visit("#/rate", files={"app-*/split_compare*": {"status": 404}})
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("new release")
    page.context.unroute_all()
    button(page, "Reload the page").click()
    expect(button(page, "Train")).to_be_enabled()


@pytest.mark.parametrize("width", [360, 1920])
def test_every_view_is_accessible_as_it_opens_and_back_returns(visit, width):
    page = visit(width=width)
    for view in VIEWS:
        page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
        expect(current(page)).to_have_text(view)
        expect(page).to_have_title(re.compile(view))
        assert_accessible(page)
    page.go_back()
    expect(current(page)).to_have_text("Compare")


def test_format_1_links_open(visit, address):
    plain, exercise = (ROOT / "tests/stored/links-1.txt").read_text(encoding="utf-8").split()[:2]
    page = visit(plain)
    expect(page.get_by_label("Steps", exact=True)).to_have_value("200")
    expect(page.get_by_label("More settings")).to_have_value("alpha=1\n")

    page.goto(address + exercise)
    expect(page.get_by_role("region", name="Exercise")).to_contain_text("Which γ wins & why?")
    expect(page.get_by_label("Preset")).to_have_count(0)
    train(page)
    assert list(results(page)) == ["teacher", "loose"]


def test_a_later_releases_link_says_so(visit):
    expect(visit("#/compare?steps=5&v=3").get_by_role("alert")).to_contain_text("version 3")


def test_a_teacher_hands_out_an_exercise_and_a_student_hands_in_one_file(visit):
    teacher = visit("#/compare?preset=micro&steps=5")
    button(teacher, "Share").click()
    teacher.get_by_label("Question for students").fill("Is <b>PPL</b> lower?")
    for part in ("setup", "kept"):
        teacher.get_by_role("group", name="Hide").get_by_label(part, exact=True).check()
    assert_accessible(teacher)

    page = visit("#" + teacher.get_by_label("Link, also").input_value().split("#")[1])
    expect(page.get_by_role("region", name="Exercise")).to_contain_text("Is <b>PPL</b> lower?")
    expect(page.get_by_label("Steps", exact=True)).to_have_count(0)
    page.get_by_label("Your answer").fill("No: 1 < 2.")
    assert "No: 1 &lt; 2." in download(page, "Save report")
    train(page)
    assert_accessible(page)

    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value("No: 1 < 2.")
    ppl = results(page)["teacher"]["PPL"]
    report = download(page, "Save report")
    assert all(text in report for text in ("Is &lt;b&gt;PPL", "No: 1 &lt; 2.", f">{ppl}<"))


def test_one_figure_works_in_a_frame_without_the_rest(visit, address):
    link = "#/compare?preset=micro&steps=5&hide=header,footer,text,setup,results,replies,trace,kept"
    course = f'<iframe src="{address}{link}" width="900" height="700"></iframe>'
    page = visit("course", files={"course": {"body": course, "content_type": "text/html"}})
    frame = page.frames[1]
    train(frame)
    expect(frame.get_by_role("img", name="Training loss")).to_be_visible()
    for role in ("banner", "navigation", "contentinfo", "table", "textbox"):
        expect(frame.get_by_role(role)).to_have_count(0)
    expect(frame.get_by_text("A sampler decides")).to_be_hidden()


def test_the_keyboard_alone_sets_up_and_trains(visit):
    page = visit("#/compare?preset=micro")
    expect(page.get_by_label("noise", exact=True)).to_be_visible()

    def tab_to(target):
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("element => element == document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    tab_to(page.get_by_label("Steps", exact=True))
    page.keyboard.type("4")
    for name in ("scheduled", "noise"):
        tab_to(page.get_by_label(name, exact=True))
        page.keyboard.press("Space")
    tab_to(button(page, "Train"))
    page.keyboard.press("Enter")
    finish(page)
    assert list(results(page)) == ["teacher", "scheduled", "adapbridge", "noise"]
    tab_to(button(page, "Save report"))


def test_a_comparisons_replies_open_in_rate(visit):
    page = visit("#/compare?preset=micro&steps=5")
    train(page)
    assert "adapbridge" in download(page, "rating.json")
    button(page, "Rate the replies").click()
    expect(current(page)).to_have_text("Rate")
    expect(button(page, "Not relevant")).to_be_visible()
