# SPDX-License-Identifier: GPL-2.0-only
"""Reads what a test printed. Nothing passes for want of a failure: it has to say so."""

import re
from dataclasses import dataclass
from enum import Enum

_RESULT = re.compile(r"^(ok|not ok) \d+ (?:- )?(.*?)(?: *# *(SKIP|XFAIL)\b *(.*))?$\n?", re.M)
_PLAN = re.compile(r"^1\.\.(\d+)", re.M)


class Verdict(Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Case:
    name: str
    verdict: Verdict
    detail: str = ""


def failure(why: str, log: str = "") -> Case:
    return Case(f"({why})", Verdict.FAILED, log)


def parse(log: str, status: int | None) -> list[Case]:
    """The cases in LOG. STATUS is None for a test that did not end, which the caller explains."""
    cases = []
    start = 0
    for match in _RESULT.finditer(log):
        result, name, directive, reason = match.groups()
        if result != "ok":
            cases.append(Case(name, Verdict.FAILED, log[start:match.start()]))
        elif directive:
            cases.append(Case(name, Verdict.SKIPPED, reason))
        else:
            cases.append(Case(name, Verdict.PASSED))
        start = match.end()

    plan = _PLAN.search(log)
    if status is None:
        return cases
    if not cases:
        cases.append(failure(f"no results, exit status {status}", log))
    elif not plan or int(plan[1]) != len(cases):
        cases.append(failure(f"{len(cases)} results, {plan[1] if plan else 'none'} planned", log[start:]))
    elif status and all(case.verdict != Verdict.FAILED for case in cases):
        cases.append(failure(f"exit status {status}", log[start:]))
    return cases
