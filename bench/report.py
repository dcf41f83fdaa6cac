"""`table.md` and `results.json`, rewritten after each case."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench.case import Case, Result
from bench.process import Failure
from bench.rows import HEADINGS, Row, line, table

LEGEND = "Medians, with the lowest and highest round. A ratio is ours ÷ the peer's."


class Report:
    def __init__(self, folder: Path, conditions: dict[str, str]) -> None:
        self.folder, self.conditions = folder, conditions
        self.raw = folder / "results.json"
        self.cases: dict[str, Any] = {}
        if self.raw.exists():
            saved = json.loads(self.raw.read_text("utf-8"))
            changed = [key for key in conditions if saved["conditions"].get(key) != conditions[key]]
            if changed:
                reason = f"{folder} was measured under other conditions ({', '.join(changed)})"
                raise Failure(f"{reason}; give a new --out")
            self.cases = saved["cases"]

    def add(self, case: Case, result: Result) -> None:
        self.cases[case.name] = {"corpus": case.corpus, "preset": case.preset, **asdict(result)}
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.raw.with_suffix(".draft")
        everything = {"conditions": self.conditions, "cases": self.cases}
        draft.write_text(json.dumps(everything, indent=1, ensure_ascii=False), "utf-8")
        draft.replace(self.raw)
        (self.folder / "table.md").write_text(self.markdown(), "utf-8")

    def lines(self, name: str) -> list[str]:
        case = self.cases[name]
        return [line(Row(**row).cells(case["corpus"], case["preset"])) for row in case["rows"]]

    def markdown(self) -> str:
        conditions = [f"- {key}: {value}" for key, value in self.conditions.items()]
        body = [text for name in self.cases for text in self.lines(name)]
        return "\n".join([*conditions, "", LEGEND, "", *table(HEADINGS, []), *body, ""])
