"""The visitor's own corpus, read by the command line's reader."""

import gzip

from page_access import assert_accessible
from page_driver import ROOT, button, train
from page_reading import file, give, pasted, reply, results, run_binary
from playwright.sync_api import expect

OWN = "#/compare?data=own&preset=micro&steps=3&samplers=teacher"
ROWS = [(f"café {number}", f"thé {number}") for number in range(30)]
DROP = """([zone, name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
    return document.querySelector(zone).dispatchEvent(drop);
}"""


def test_a_dropped_file_is_read_reported_and_trained_on_as_by_the_binary(visit, tmp_path):
    page = visit(OWN)
    text = "prompt\tanswer\n" + "".join(f"{a}\t{b}\n" for a, b in ROWS) + "alone\t\n"
    expect(button(page, "Choose files")).to_be_visible()
    page.evaluate(DROP, [".own .drop", "mine.tsv", text])
    report = page.locator("#reading")
    expect(report).to_contain_text("mine.tsv: 30 pairs kept, 1 dropped")
    expect(report).to_contain_text("café 0 → thé 0")
    assert_accessible(page)
    train(page)
    expect(page.get_by_label("Context", exact=True)).not_to_be_empty()
    expect(reply(page, "teacher")).to_be_visible()

    (tmp_path / "mine.tsv").write_text(text, encoding="utf-8")
    command = ["train", "--data", "mine.tsv", "--preset", "micro", "--steps", 3, "--device", "cpu"]
    command += ["--sampler", "teacher"]
    assert results(page)["teacher"]["PPL"] in run_binary(*command, cwd=tmp_path).decode()
    # A file that misses the zone does not replace the page.
    assert not page.evaluate(DROP, ["footer", "mine.tsv", text])


def test_two_aligned_files_can_be_swapped(visit):
    page = visit(OWN)
    sides = ["".join(f"{row[side]}\n" for row in ROWS).encode() for side in (0, 1)]
    give(page, "Choose files", [file("a.tgt", sides[1]), file("a.src", sides[0])])
    expect(page.locator("#reading")).to_contain_text("café 0 → thé 0")
    button(page, "Swap").click()
    expect(page.locator("#reading")).to_contain_text("thé 0 → café 0")


def test_an_error_names_its_remedy_and_the_fields_give_it(visit):
    page = visit(OWN)
    text = "".join(f"{n};{a};x;{b}\n" for n, (a, b) in enumerate(ROWS))
    give(page, "Choose files", file("old.csv.gz", gzip.compress(text.encode("cp1252"))))
    expect(page.get_by_role("alert")).to_contain_text("encoding")
    page.get_by_label("Encoding").press_sequentially("windows-1252")
    expect(page.get_by_role("alert")).to_contain_text("`2,4` under Columns")
    page.get_by_label("Columns").press_sequentially("2, 4")
    expect(page.locator("#reading")).to_contain_text("café 0 → thé 0")
    train(page)


def test_a_pasted_corpus_enters_a_link_only_when_asked(visit):
    page = visit(OWN)
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("drop, choose or paste")
    text = "".join(f"{a},{b}\n" for a, b in ROWS)
    page.get_by_label("Or paste").fill(text)
    expect(page.get_by_role("alert")).to_have_count(0)
    train(page)
    button(page, "Share").click()
    link = page.get_by_label("Link, also")
    assert "caf" not in page.url + link.input_value()

    page.get_by_label("Put the pasted text in the link").check()
    student = visit("#" + link.input_value().split("#")[1])
    expect(student.get_by_label("Or paste")).to_have_value(text)
    train(student)
    assert results(student)["teacher"]["PPL"] == results(page)["teacher"]["PPL"]


def kind(name):
    return file(name, (ROOT / "tests/inputs/kinds" / name).read_bytes())


def test_columns_are_picked_in_the_table_of_the_first_rows(visit):
    page = visit(OWN)
    report, rows = page.locator("#reading"), page.get_by_role("region", name="The first rows")
    give(page, "Choose files", kind("anki.txt"))
    expect(rows).to_contain_text("La bouilloire est chaude.")
    expect(page.get_by_role("alert")).to_contain_text("3 columns")
    expect(page.get_by_role("alert")).not_to_contain_text("--")
    assert_accessible(page)
    page.get_by_label("Read column 1 as").select_option("context")
    expect(page.get_by_role("alert")).to_contain_text("one for the reply")
    page.get_by_label("Read column 2 as").select_option("reply")
    expect(report).to_contain_text("The kettle is warm. → La bouilloire")
    expect(report).to_contain_text("not used: column 3")
    page.get_by_label("Read column 2 as").select_option("context")
    expect(report).to_contain_text("La bouilloire est chaude. → The kettle")
    page.get_by_label("Header").select_option("yes")
    expect(report).to_contain_text("4 pairs kept")

    give(page, "Choose files", kind("alpaca.json"))
    expect(report).to_contain_text("instruction + input → output")
    expect(page.get_by_label("Header")).to_have_value("auto")
    page.get_by_label("Read input as").select_option("not used")
    expect(report).to_contain_text("not used: input")
    train(page)


def test_pasted_lines_with_further_commas_have_a_way_on(visit):
    page = visit(OWN)
    pasted(page).fill("".join(f"How is {a}?, Fine, like {b}.\n" for a, b in ROWS))
    expect(page.get_by_role("alert")).to_contain_text("`one-comma` under Separator")
    page.get_by_label("Separator").select_option("one-comma")
    expect(page.locator("#reading")).to_contain_text("How is café 0? → Fine, like thé 0.")


def test_several_files_are_one_corpus_and_parquet_is_left_to_the_command_line(visit):
    page = visit(OWN)
    give(page, "Choose files", [kind("sharegpt.json"), kind("messages.jsonl")])
    expect(page.locator("#reading")).to_contain_text("12 pairs kept")
    expect(button(page, "Swap")).to_have_count(0)
    give(page, "Choose files", kind("pairs.parquet"))
    expect(page.get_by_role("alert")).to_contain_text("the command line reads it")
