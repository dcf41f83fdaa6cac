"""Runs the chosen cases. It fails only if one of them cannot be measured."""

import importlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.case import Case
from bench.options import Options, parse
from bench.process import Failure
from bench.report import Report
from bench.rig import Rig


def cases(rig: Rig) -> Iterator[Case]:
    for name in rig.options.measures:
        # A child's peak memory starts from ours, so Playwright is not imported before it is needed.
        every: Iterator[Case] = importlib.import_module(f"bench.measures.{name}").cases(rig)
        yield from (case for case in every if case.preset in ("", *rig.options.presets))


def measure(options: Options, scratch: Path) -> None:
    rig = Rig(options, scratch)
    report = Report(options.out, rig.conditions())
    failed = []
    for case in cases(rig):
        if case.name in report.cases:
            continue
        print(case.name, file=sys.stderr)
        try:
            report.add(case, case.run())
            print(*report.lines(case.name), sep="\n", file=sys.stderr)
        except (Failure, OSError) as failure:
            print(f"  failed: {failure}", file=sys.stderr)
            failed.append(case.name)
    if report.cases:
        print(report.markdown())
        print(f"Saved in {options.out}", file=sys.stderr)
    if failed:
        raise Failure(f"not measured: {'; '.join(failed)}")
    if not report.cases:
        raise Failure("none of those measures has a case for these presets and corpora")


if __name__ == "__main__":
    options = parse()
    try:
        with tempfile.TemporaryDirectory(prefix="adapbridge-bench-") as scratch:
            measure(options, Path(scratch))
    except (Failure, OSError) as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit(f"interrupted; resume with --out {options.out}")
