"""The wall time of everything else that a user waits for on the command line."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from bench.case import Case, Result
from bench.corpora import Corpus, write_lines
from bench.ours import speed_job
from bench.process import Finished
from bench.rig import Rig
from bench.rows import Row


def cases(rig: Rig) -> Iterator[Case]:
    yield Case("waits", "", "", partial(start_up, rig))
    for corpus in rig.corpora("untuned"):
        yield Case("waits", corpus.name, "", partial(before_training, rig, corpus))
    for corpus in rig.corpora("dialogue"):
        yield Case("waits", corpus.name, "small", partial(after_training, rig, corpus))
        yield Case("waits", corpus.name, "base", partial(saving, rig, corpus))


def time_each(rig: Rig, commands: Mapping[str, Callable[[], Finished]]) -> Result:
    rounds = rig.alternate(**commands)
    return Result([Row(name, "s", [run.seconds for run in runs]) for name, runs in rounds.items()])


def start_up(rig: Rig) -> Result:
    return time_each(rig, {"Start-up": partial(rig.ours.run, "--version")})


def before_training(rig: Rig, corpus: Corpus) -> Result:
    pairs = sum(1 for _ in corpus.pairs("train"))
    # One step of `micro` takes next to no time, which leaves the corpus's own cost.
    job = speed_job(corpus, "micro", steps=1, vocabulary=8000)
    title = f"Reading {pairs:,} pairs, learning a tokeniser of up to 8,000 and encoding"
    runs = {kind: partial(rig.ours.train, job.but(tokenizer=kind)) for kind in ("word", "bpe")}
    return time_each(rig, {f"{title}: `{kind}`": run for kind, run in runs.items()})


def after_training(rig: Rig, corpus: Corpus) -> Result:
    run, ours = rig.ours.decoder(corpus), rig.ours.run
    contexts, replies = corpus.files("test", rig.scratch)
    line = rig.scratch / "one-line"
    write_lines(line, [next(corpus.pairs("test"))[0]])
    device = ("--device", rig.options.device)
    commands = {
        "`evaluate` on the test set": partial(
            ours, "evaluate", run, "--test", contexts, replies, *device
        ),
        "`score` on the test set": partial(ours, "score", "--hyp", contexts, "--ref", replies),
        "`generate`, one line": partial(ours, "generate", run, *device, stdin=line),
    }
    return time_each(rig, commands)


def saving(rig: Rig, corpus: Corpus) -> Result:
    job = speed_job(corpus, "base", steps=1, batch_tokens=16, max_length=8)
    return time_each(rig, {"Initialising, one short step and saving": partial(rig.ours.train, job)})
