"""Child processes, with their wall time and peak memory."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, AnyStr, NamedTuple

Command = Sequence[str | Path]
# Called now and then with the child's id. True stops the child, which is then no failure.
Watch = Callable[[int], bool]
WATCH_SECONDS = 0.2
LAST_LINES = 8


class Failure(Exception):
    """A case could not be measured. The others still run."""


class Finished(NamedTuple):
    output: str
    seconds: float
    peak_mib: float


def run(
    command: Command,
    environment: Mapping[str, str] | None = None,
    stdin: Path = Path(os.devnull),
    watch: Watch | None = None,
) -> Finished:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        with stdin.open() as text:
            variables = {**os.environ, **(environment or {})}
            child = subprocess.Popen(
                command, stdin=text, stdout=output, stderr=errors, env=variables
            )
        stopped = False
        # `Popen.poll` and `Popen.kill` would collect the child, and lose its peak memory.
        while watch and not stopped and resident_mib(child.pid):
            time.sleep(WATCH_SECONDS)
            stopped = watch(child.pid)
        if stopped:
            os.kill(child.pid, signal.SIGKILL)
        with ended_on_error(child):
            peak_mib = wait(child)
        seconds = time.perf_counter() - began
        if child.returncode and not stopped:
            name = " ".join([Path(command[0]).name, *map(str, command[1:2])])
            raise Failure(f"`{name}` exited with {child.returncode}: {last_words(errors)}")
        output.seek(0)
        return Finished(output.read().decode(), seconds, peak_mib)


@contextmanager
def ended_on_error(child: subprocess.Popen[AnyStr]) -> Iterator[None]:
    """Kills the child if the wait for it is cut short, as by a time limit."""
    try:
        yield
    except BaseException:
        os.kill(child.pid, signal.SIGKILL)
        raise


def last_words(errors: IO[bytes]) -> str:
    errors.seek(0)
    return "\n".join(errors.read().decode(errors="replace").strip().splitlines()[-LAST_LINES:])


def wait(child: subprocess.Popen[AnyStr]) -> float:
    """Waits for the child, and returns its peak resident memory in MiB."""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def resident_mib(pid: int) -> float:
    """0 once the process has ended."""
    statm = Path(f"/proc/{pid}/statm")
    if statm.exists():
        return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / (1 << 20)
    listed = subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, check=False)
    return int(listed.stdout.strip() or 0) / (1 << 10)
