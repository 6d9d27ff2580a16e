"""Waits for a trial's work to end, and holds it to the rules."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from bench.faults.cluster import until_all_listen
from bench.faults.evidence import Evidence
from bench.faults.mocks import TOOLS
from bench.faults.rules import RULES, nothing_stuck, peak_in_flight
from bench.faults.shop import NARROW
from bench.faults.trial import Trial

# A lease, and two of a webhook's waits between tries.
SETTLING_SECONDS = 75
MOST_SHOWN = 5


@dataclass
class Verdict:
    # By rule.
    violations: dict[str, list[str]] = field(default_factory=dict)
    faults: Counter[str] = field(default_factory=Counter)
    acknowledged: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    slowest_resume: float = 0
    skipped: list[str] = field(default_factory=list)

    def require(self, least: Mapping[str, int]) -> None:
        """A trial in which nothing happened breaks no rule, and shows nothing."""
        happened = self.faults + self.acknowledged + self.outcomes
        for name, wanted in least.items():
            if happened[name] < wanted:
                self.violations.setdefault("enough_happened", []).append(
                    f"{name}: {happened[name]} of {wanted}"
                )


def examine(trial: Trial, stuck: list[str]) -> Verdict:
    seen = Evidence(trial)
    found = {nothing_stuck.__name__: stuck, **{rule.__name__: list(rule(seen)) for rule in RULES}}
    outcomes = Counter(f"run {run['reason'] or run['state']}" for run in seen.runs.values())
    outcomes.update(f"message {delivery['state']}" for delivery in seen.deliveries)
    keyed = [
        (call.kind, call.key) for call in trial.mocks.calls if call.kind in ("hook", "callback", TOOLS[0])
    ]
    outcomes["effect repeated under its key"] = len(keyed) - len(set(keyed))
    outcomes["stale answer"] = len(trial.stale)
    peak, _ = peak_in_flight(trial.mocks.of("model"), NARROW)
    outcomes["max_concurrency reached"] = int(peak >= trial.shop.concurrency[NARROW])
    outcomes["request 503"] = trial.load.unavailable
    verdict = Verdict(
        violations={
            rule: [text[:600] for text in texts[:MOST_SHOWN]] for rule, texts in found.items() if texts
        },
        faults=trial.faults,
        acknowledged=Counter({kind: len(tickets) for kind, tickets in seen.acknowledged.items()}),
        outcomes=outcomes,
        slowest_resume=max((death.resumed_after for death in trial.deaths), default=0),
    )
    verdict.require(dict.fromkeys(["item", "order", "nudge", "errand", "invocation", "line"], 1))
    verdict.require({"run succeeded": 5 * outcomes["run timeout"] + 1, "message sent": 1})
    return verdict


async def judge(trial: Trial, patience: float = SETTLING_SECONDS) -> Verdict:
    await until_all_listen(trial.nodes)
    give_up = time.time() + patience
    while True:
        stuck: list[str] = await asyncio.to_thread(list, nothing_stuck(Evidence(trial)))
        if not stuck or time.time() > give_up:
            return await asyncio.to_thread(examine, trial, stuck)
        await asyncio.sleep(1)
