"""Each failure gives a message and a way on, and the run is kept."""

import re
import zipfile
from contextlib import suppress

from page_driver import button, finish, train
from page_reading import (
    LONG_RUN,
    kept,
    pass_step,
    pause,
    results,
    saved,
    status,
    step,
    worker_with,
)
from playwright.sync_api import Error, expect

KEEP_DEVICE = """
const request = GPUAdapter.prototype.requestDevice;
GPUAdapter.prototype.requestDevice = async function (...given) {
  return (self.device = await request.apply(this, given));
};
"""
# As in a private window of WebKit.
NO_BLOBS = """
const put = IDBObjectStore.prototype.put;
IDBObjectStore.prototype.put = function (value, key) {
  if (value instanceof Blob) throw new DOMException("no blobs", "UnknownError");
  return put.call(this, value, key);
};
"""
LATER_RELEASE = """
const post = self.postMessage.bind(self);
self.postMessage = ([number, text, files]) => post([number, number ? text : text + "1", files]);
"""


def alert(page):
    return page.get_by_role("alert").first


def in_every_worker(page, script):
    for worker in page.workers:
        # The page ends the others once one has failed.
        with suppress(Error):
            worker.evaluate(script)


def start_and_save(page):
    """Trains until there is a save, and goes on. Gives the saved step."""
    button(page, "Train").click()
    pass_step(page, 0)
    saved_at = pause(page)
    button(page, "Resume").click()
    return saved_at


def test_a_lost_gpu_goes_on_on_the_cpu(visit):
    query = "&data=grammar&preset=micro&samplers=teacher&device=gpu&batch_tokens=40&log_every=1"
    page = visit(LONG_RUN + query, webgpu=True, files=worker_with(KEEP_DEVICE))
    page.set_default_timeout(120_000)
    saved_at = start_and_save(page)
    in_every_worker(page, "self.device?.destroy()")

    expect(alert(page)).to_contain_text("GPU was lost")
    assert step(page) >= saved_at
    button(page, "Continue on the CPU").click()
    pass_step(page, saved_at + 50)
    expect(page.locator("#device-report")).to_contain_text("Runs on the CPU")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_crashed_worker_resumes_from_the_last_save(visit):
    page = visit(LONG_RUN)
    saved_at = start_and_save(page)
    in_every_worker(page, "void setTimeout(() => { throw new Error('struck') }, 500)")

    expect(alert(page)).to_contain_text(re.compile("crashed .*struck.* Resume goes on"))
    assert step(page) >= saved_at
    button(page, "Resume").click()
    pass_step(page, saved_at + 100)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_one_racers_nan_leaves_the_others_their_results(visit):
    racers = "teacher,wild=teacher learning_rate=1e30 clip=0,adapbridge"
    page = visit(f"#/compare?preset=micro&steps=60&samplers={racers}")
    button(page, "Train").click()
    expect(alert(page)).to_contain_text(re.compile("wild: .*diverged.*learning_rate.*other runs"))
    expect(status(page)).to_contain_text("Finished at step 60")
    assert list(results(page)) == ["teacher", "adapbridge"]

    page.reload()
    expect(alert(page)).to_contain_text("wild")
    assert list(results(page)) == ["teacher", "adapbridge"]
    expect(button(page, "Train")).to_be_enabled()


def test_a_page_that_has_its_worker_keeps_it_through_a_new_release(visit, address):
    page = visit("#/compare?preset=micro&steps=3")
    expect(page.locator("#device-report")).to_contain_text("Runs on")
    for program in ("app-*/*", "adapbridge-*"):
        page.context.route(address + program, lambda route: route.fulfill(status=404))
    train(page)
    assert list(results(page)) == ["teacher", "adapbridge"]


def test_a_page_that_meets_a_later_worker_offers_a_reload(visit, address):
    page = visit(LONG_RUN)
    button(page, "Train").click()
    pass_step(page, 0)
    paused_at = pause(page)
    [(name, later)] = worker_with(LATER_RELEASE).items()
    page.context.route(address + name, lambda route: route.fulfill(**later))
    page.reload()
    expect(alert(page)).to_contain_text("new release")

    page.context.unroute_all()
    with page.expect_event("load"):
        button(page, "Reload the page").first.click()
    assert step(page) == paused_at
    button(page, "Resume").click()
    pass_step(page, paused_at)


def test_full_storage_lets_training_go_on_and_offers_the_runs(visit, address):
    page = visit("#/compare?preset=micro&steps=40")
    session, origin = page.context.new_cdp_session(page), "/".join(address.split("/")[:3])
    session.send("Storage.overrideQuotaForOrigin", {"origin": origin, "quotaSize": 100_000})
    button(page, "Train").click()
    expect(alert(page)).to_contain_text("storage is full")
    expect(status(page)).to_contain_text("Finished at step 40")

    names = zipfile.ZipFile(saved(page, button(page, "Download the runs"))).namelist()
    assert {"teacher-seed1/model.safetensors", "adapbridge-seed1/model.safetensors"} < set(names)


def test_without_storage_it_says_so_and_trains(visit):
    script = "Object.defineProperty(window, 'indexedDB', {get() { throw new Error('denied') }})"
    page = visit("#/compare?preset=micro&steps=3", script=script)
    button(page, "Train").click()
    expect(alert(page)).to_contain_text("storage cannot be used")
    expect(status(page)).to_contain_text("Finished at step 3")


def test_storage_that_takes_no_blobs_keeps_the_run_all_the_same(visit):
    page = visit("#/compare?preset=micro&steps=3", script=NO_BLOBS)
    train(page)
    before = results(page)
    expect(kept(page)).to_contain_text("step 3 of 3")
    page.wait_for_timeout(1000)
    page.reload()
    finish(page)
    assert results(page) == before


def test_a_second_tab_can_take_the_run_over(visit):
    first = visit(LONG_RUN)
    saved_at = start_and_save(first)
    second = first.context.new_page()
    second.goto(first.url)
    expect(alert(second)).to_contain_text("another tab")
    assert step(second) >= saved_at

    button(second, "Continue here").click()
    expect(alert(first)).to_contain_text("another tab")
    expect(status(first)).to_contain_text("Paused")
    pass_step(second, step(first) + 50)
    expect(kept(second)).to_have_count(1)


def test_a_model_too_large_for_the_device_is_refused_before_it_starts(visit):
    script = "Object.defineProperty(navigator, 'deviceMemory', {value: 1})"
    page = visit("#/compare?preset=base&steps=2&samplers=teacher", script=script)
    expect(alert(page)).to_contain_text(re.compile(r"too large .* room for 0\.5 GB"))
    button(page, "Use the tiny preset").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    train(page)


def test_a_worker_that_runs_out_of_memory_says_so(visit):
    flags = ("--js-flags=--wasm-max-mem-pages=1500",)
    page = visit("#/compare?preset=micro&steps=2&samplers=teacher", flags=flags)
    train(page)
    page.get_by_label("Preset").select_option("base")
    expect(alert(page)).to_contain_text("ran out of memory")
    assert list(results(page)) == ["teacher"]
    button(page, "Use the tiny preset").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    button(page, "Train").click()
    expect(kept(page)).to_have_count(2)
    finish(page)
