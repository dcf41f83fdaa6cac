"""Finds a peer's fastest way to run a case, once for each machine and version."""

import json
import sys
from collections.abc import Callable, Sequence

from bench.places import PEERS
from bench.process import Failure

CHOICES = PEERS / "choices.json"


def fastest(case: str, candidates: Sequence[str], speed: Callable[[str], float]) -> str:
    """`case` names everything that the choice depends on."""
    if len(candidates) == 1:
        return candidates[0]
    trials = json.loads(CHOICES.read_text("utf-8")) if CHOICES.exists() else {}
    key = f"{case} among {','.join(sorted(candidates))}"
    speeds: dict[str, float] = trials.get(key, {})
    if not speeds:
        for candidate in candidates:
            try:
                speeds[candidate] = speed(candidate)
            except Failure as failure:
                # To carry on without it could leave the peer weaker than it is.
                raise Failure(f"{failure}; --variants can leave out `{candidate}`") from failure
            print(f"  trial of {candidate}: {speeds[candidate]:,.0f} a second", file=sys.stderr)
        CHOICES.write_text(json.dumps({**trials, key: speeds}, indent=1), "utf-8")
    return max(speeds, key=speeds.__getitem__)
