"""Which device the page takes, and that every device computes the same run."""

import re

import pytest
from page_driver import train
from page_reading import download, losses, records, run_binary, worker_with
from playwright.sync_api import expect

STEPS = 3
# At this β an untrained model's predictions pass for some words and not for others.
SETTINGS = ["start=0", "alpha=1", "beta=0.3", "trace_every=1", "log_every=1", "validations=0"]
# Scoring long sentences would take a software adapter most of a minute.
SETTINGS += ["max_length=8", "cut=true", "test_size=100"]
IS_SOFTWARE = "async () => (await navigator.gpu.requestAdapter()).info.isFallbackAdapter"


def test_without_an_adapter_it_takes_the_cpu_and_says_why(visit):
    report = visit("#/compare").locator("#device-report")
    expect(report).to_contain_text("Runs on the CPU")
    expect(report).to_contain_text("adapter")


def test_with_only_a_software_adapter_it_takes_the_cpu_and_says_why(visit):
    page = visit("#/compare", webgpu=True)
    report = page.locator("#device-report")
    if page.evaluate(IS_SOFTWARE):
        expect(report).to_contain_text("Runs on the CPU")
        expect(report).to_contain_text("software")
    else:
        expect(report).to_contain_text("ms on the GPU")


def test_asking_for_a_gpu_without_an_adapter_is_an_error(visit):
    page = visit("#/compare?device=gpu")
    expect(page.get_by_role("alert")).to_contain_text("adapter")
    page.get_by_label("Device", exact=True).select_option("cpu")
    expect(page.locator("#device-report")).to_contain_text("Runs on the CPU")
    expect(page.get_by_role("alert")).to_have_count(0)


def run_natively(device, folder):
    command = ["train", "--data", "booking", "--preset", "micro", "--sampler", "adapbridge"]
    command += ["--steps", str(STEPS), "--device", device, "--out", folder]
    command += [word for setting in SETTINGS for word in ("--set", setting)]
    run_binary(*command)
    return records((folder / "metrics.jsonl").read_text(encoding="utf-8"))


def traced(run, key):
    traces = [record["sentences"] for record in run if record["event"] == "trace"]
    assert len(traces) == STEPS
    return [token[key] for trace in traces for sentence in trace for token in sentence["tokens"]]


@pytest.fixture(scope="module")
def on_the_cpu(tmp_path_factory):
    run = run_natively("cpu", tmp_path_factory.mktemp("cpu") / "run")
    assert set(traced(run, "changed")) == set(traced(run, "accepted")) == {True, False}
    assert len(losses(run)) == STEPS
    return run


def assert_same(run, expected):
    assert traced(run, "input_id") == traced(expected, "input_id")
    assert losses(run) == pytest.approx(losses(expected), rel=1e-4)


def test_native_wgpu_mixes_and_learns_as_the_cpu_does(on_the_cpu, tmp_path):
    assert_same(run_natively("gpu", tmp_path / "run"), on_the_cpu)


@pytest.mark.parametrize(("device", "name"), [("cpu", "the CPU"), ("gpu", "WebGPU")])
def test_chromium_mixes_and_learns_as_the_binary_does(on_the_cpu, visit, device, name):
    query = f"data=booking&preset=micro&samplers=adapbridge&steps={STEPS}&device={device}"
    page = visit(f"#/compare?{query}&{'&'.join(SETTINGS)}", webgpu=True)
    train(page, seconds=300)
    expect(page.locator("#device-report")).to_contain_text(f"Runs on {name}")
    assert_same(records(download(page, "adapbridge: metrics.jsonl")), on_the_cpu)


# `auto` skips the trial on a software adapter, so these pass it off as a real one.
AS_HARDWARE = """
Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", {get: () => false});
"""
# By the worker's clock the GPU's work is free, from when it first embeds a token.
# A read takes READ_MS.
AS_FAST = """
const [now, map] = [performance.now.bind(performance), GPUBuffer.prototype.mapAsync];
const compile = GPUDevice.prototype.createShaderModule;
let [since, reads, waiting] = [Infinity, 0, 0];
performance.now = () => Math.min(now(), since) + (self.READ_MS ?? 0) * reads;
GPUDevice.prototype.createShaderModule = function (shader) {
  if (shader.code.includes("added_rows")) since = Math.min(since, now());
  return compile.call(this, shader);
};
GPUBuffer.prototype.mapAsync = function (...given) {
  reads += waiting++ == 0 && since < Infinity;
  return map.apply(this, given).finally(() => waiting--);
};
"""
AS_FAULTY = """
const range = GPUBuffer.prototype.getMappedRange;
GPUBuffer.prototype.getMappedRange = function (...given) {
  const bytes = range.apply(this, given);
  if (this.usage & GPUBufferUsage.MAP_READ) new Float32Array(bytes).fill(0, 0, 4);
  return bytes;
};
"""


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("", r"a step took \d+ ms on the GPU and \d+ ms on the CPU"),
        (AS_FAST, r"Runs on WebGPU.*a step took \d+ ms on the GPU"),
        (AS_FAST + AS_FAULTY, r"Runs on the CPU: .*losses disagreed"),
    ],
    ids=["as it is", "faster", "faster and wrong"],
)
def test_auto_takes_the_faster_device_if_the_two_agree(visit, script, verdict):
    query = "data=grammar&preset=micro&samplers=teacher&steps=2&batch_tokens=40"
    page = visit(f"#/compare?{query}", webgpu=True, files=worker_with(AS_HARDWARE + script))
    report = page.locator("#device-report")
    expect(report).to_contain_text(re.compile(verdict), timeout=240_000)
    if times := re.search(r"(\d+) ms on the GPU and (\d+) ms", report.inner_text()):
        on_gpu, on_cpu = map(int, times.groups())
        assert on_gpu <= on_cpu if "WebGPU" in report.inner_text() else on_cpu <= on_gpu


def test_auto_counts_a_slow_read_only_as_often_as_the_run_would_read(visit):
    """Firefox completes a read from the GPU on a timer of 100 ms."""
    query = "data=grammar&preset=micro&samplers=teacher&steps=2&batch_tokens=20&log_every=20"
    files = worker_with(AS_HARDWARE + AS_FAST + "self.READ_MS = 100;")
    report = visit(f"#/compare?{query}", webgpu=True, files=files).locator("#device-report")
    expect(report).to_contain_text("a step took 5 ms on the GPU", timeout=240_000)


WITHOUT_TIMESTAMPS = """
const [has, request] = [GPUSupportedFeatures.prototype.has, GPUAdapter.prototype.requestDevice];
GPUSupportedFeatures.prototype.has = function (name) {
  return name != "timestamp-query" && has.call(this, name);
};
GPUAdapter.prototype.requestDevice = function (wanted) {
  if (wanted.requiredFeatures.includes("timestamp-query")) throw new TypeError("no timestamps");
  return request.call(this, wanted);
};
const destroy = GPUDevice.prototype.destroy;
GPUDevice.prototype.destroy = function () {
  new BroadcastChannel("gpu").postMessage("freed");
  destroy.call(this);
};
"""
LISTEN = "() => { window.freed = 0; new BroadcastChannel('gpu').onmessage = () => freed++; }"


def test_a_gpu_without_timestamps_trains_and_is_freed_after_each_comparison(visit):
    query = "data=either-order&samplers=teacher&steps=2&max_length=4&validations=0&device=gpu"
    page = visit(f"#/compare?{query}", webgpu=True, files=worker_with(WITHOUT_TIMESTAMPS))
    page.evaluate(LISTEN)
    for seed in (1, 2):
        page.evaluate(f"location.hash = '#/compare?{query}&seed={seed}'")
        train(page, seconds=300)
        expect(page.locator("#device-report")).to_contain_text("Runs on WebGPU")
        page.wait_for_function(f"freed >= {seed}")
