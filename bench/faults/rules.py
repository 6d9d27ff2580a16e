"""What must hold, whatever happened. Each rule yields its violations."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sized
from itertools import accumulate

from bench.faults.evidence import Evidence, grouped
from bench.faults.mocks import TOOLS, Call, Manner, number_after
from bench.faults.shop import FREQUENCY_CAP, MEMBERS, provider_of

RESUME_SECONDS = 30
# A caller's hanging up may reach the mock this much later than its next call.
HANG_UP_SECONDS = 0.1
# Errand stops reading at 16 MB, and the sockets between hold some more.
MOST_FLOODED_BYTES = 48 << 20
DAY = 86_400


def once(what: str, found: Sized) -> Iterator[str]:
    if len(found) != 1:
        yield f"{what}: found {len(found)}"


def nothing_stuck(seen: Evidence) -> Iterator[str]:
    now = int(time.time() * 1000)
    for sql in [
        f"id, kind, holder, error FROM jobs WHERE due <= {now} OR error IS NOT NULL",
        "id, agent, state FROM runs WHERE state IN ('queued', 'running', 'waiting')",
        "id, step FROM entries WHERE state = 'active'",
        "id, channel, state, reason FROM deliveries WHERE state IN ('sending', 'retrying')",
        "id FROM cells WHERE awaits IS NOT NULL",
        "id FROM passes",
        "id FROM broadcasts",
        "id, state FROM conversations WHERE state IN ('working', 'waiting')",
    ]:
        for row in seen.query(f"SELECT {sql} LIMIT 3"):
            yield f"{sql.split('FROM ')[1].split()[0]}: {row}"
    for chat in seen.chats:
        if [line["role"] for line in chat if line["role"] in ("customer", "agent", "notice")][
            -1
        ] == "customer":
            yield f"a chat has no reply: {chat}"
    called_back = {call.party for call in seen.trial.mocks.of("callback")}
    for ticket, started in seen.acknowledged["errand"].items():
        if started["conversation_id"] not in called_back:
            yield f"ticket {ticket} has had no callback"
    yield from (
        f"nobody has taken over from {death}" for death in seen.trial.deaths if death.orphans != set()
    )
    yield from (f"a node still waits for {call}" for call in seen.trial.mocks.calls if not call.ended)


def nothing_lost(seen: Evidence) -> Iterator[str]:
    """Each thing that was acknowledged is there once, and has its own answer or a failure."""
    for ticket in seen.acknowledged["item"]:
        if not (item := seen.items.get(ticket)):
            yield f"item {ticket} is gone"
        elif (
            item["cells"]["tag"]["state"] != "failed"
            and number_after("ticket", item["values"].get("tag") or "") != ticket
        ):
            yield f"item {ticket} lacks its answer: {item}"
    for kind, messages in [("order", 2), ("nudge", 1)]:
        for ticket in seen.acknowledged[kind]:
            yield from once(f"entries for {kind} {ticket}", seen.entries[ticket])
            if len(seen.messages[ticket]) != messages:
                yield f"{kind} {ticket} has {len(seen.messages[ticket])} messages"
    for ticket in [*seen.acknowledged["order"], *seen.acknowledged["errand"]]:
        yield from once(f"conversations for ticket {ticket}", seen.conversations[ticket])
    for ticket, started in seen.acknowledged["errand"].items():
        for said in seen.conversations[ticket]:
            if len(said) != 2 or said[1]["run_id"] != started["run_id"]:
                yield f"run {started['run_id']} was not closed once: {said}"
    asked = grouped(seen.runs.values(), lambda run: number_after("ticket", run["input"]))
    for ticket, told in seen.acknowledged["invocation"].items():
        yield from once(f"runs for ticket {ticket}", asked[ticket])
        for run in asked[ticket]:
            if (run["id"], run["state"]) != (int(told["id"]), told["state"]) or (
                told["output"] or ""
            ) not in (run["output"] or ""):
                yield f"the caller was told {told}, and the log has {run}"
    for ticket in seen.acknowledged["line"]:
        yield from once(f"chat lines with ticket {ticket}", seen.customer_lines[ticket])


def records_match_the_far_sides(seen: Evidence) -> Iterator[str]:
    mocks = seen.trial.mocks
    keys, texts = {call.key for call in mocks.of("hook")}, grouped(mocks.of("sms"), lambda call: call.party)
    for delivery in seen.deliveries:
        if delivery["channel"] == "hook":
            states = ["sent"] if delivery["id"] in keys else []
        elif any(
            call.text.splitlines()[-1] in (delivery["content"] or "") for call in texts[delivery["phone"]]
        ):
            states = ["sent", "unknown"]
        else:
            states = ["unknown", "skipped"] if delivery["journey"] == "nudge" else ["unknown"]
        if delivery["state"] not in states:
            yield f"by the far side's record, this should be one of {states}: {delivery}"
    for ticket, conversations in seen.conversations.items():
        if any(
            seen.runs[int(said[-1]["run_id"])]["agent"] == "clerk" and said[-1]["kind"] == "output"
            for said in conversations
        ):
            yield from (
                f"ticket {ticket} succeeded with no {tool}" for tool in TOOLS if not seen.calls[tool, ticket]
            )


def failures_have_causes(seen: Evidence) -> Iterator[str]:
    """On a busy machine, any call may time out."""
    limits = {("rationed", "daily_limit"), ("thrifty", "budget"), ("clerk", "effect_unknown")}
    manners: dict[str, Manner] = {"model_unavailable": "flood", "rate_limited": "refuse"}
    spoiled = Counter((call.party, call.manner) for call in seen.trial.mocks.of("model"))
    failed = [run for run in seen.runs.values() if run["state"] == "failed"]
    for (agent, reason), runs in grouped(failed, lambda run: (run["agent"], run["reason"])).items():
        if reason == "timeout" or (agent, reason) in limits:
            continue
        if reason not in manners or len(runs) > spoiled[agent, manners[reason]]:
            yield f"{len(runs)} runs failed for no fault of the provider's, such as {runs[-1]}"
    yield from (f"an unexpected answer: {answer}" for answer in seen.trial.load.wrong_answers)
    yield from (exit for node in seen.trial.nodes for exit in node.exits)


def no_effect_repeated(seen: Evidence) -> Iterator[str]:
    mocks = seen.trial.mocks
    for kind in ["hook", "callback", TOOLS[0]]:
        for (party, ticket), calls in grouped(mocks.of(kind), lambda call: (call.party, call.ticket)).items():
            yield from once(
                f"keys and texts of {kind} {party} {ticket}", {(call.key, call.text) for call in calls}
            )

    # These cannot drop a repeat. A fixed notice names no ticket, and may rightly come twice.
    for (kind, ticket), calls in seen.calls.items():
        if kind in ("sms", TOOLS[1]) and ticket and len(calls) > 1:
            yield f"{kind} got {len(calls)} requests for ticket {ticket}"


def limits_hold(seen: Evidence) -> Iterator[str]:
    trial, calls = seen.trial, seen.trial.mocks.of("model")
    days = int(time.time() // DAY - trial.began // DAY) + 1
    taken = Counter(call.party for call in calls if call.manner != "refuse")
    for agent, limit in [("rationed", "daily limit"), ("thrifty", "budget")]:
        if taken[agent] > trial.shop.ration * days:
            yield f"a {limit} of {trial.shop.ration} calls let {taken[agent]} through"
    nudges = Counter(call.party for call in trial.mocks.of("sms") if call.text.startswith("nudge"))
    yield from (f"{phone} got {n} capped messages" for phone, n in nudges.items() if n > FREQUENCY_CAP * days)
    for provider, most in trial.shop.concurrency.items():
        peak, at = peak_in_flight(calls, provider)
        if peak > most:
            yield f"{peak} calls to {provider} were in flight at {at - trial.began:.1f} s, of {most} allowed"
    yield from (f"a node kept reading {call}" for call in calls if call.flooded_bytes > MOST_FLOODED_BYTES)


def peak_in_flight(calls: list[Call], provider: str) -> tuple[int, float]:
    """And when that was."""
    calls = [call for call in calls if provider_of(call.party) == provider]
    ends = [(max(call.began, (call.ended or time.time()) - HANG_UP_SECONDS), -1) for call in calls]
    changes = sorted([(call.began, 1) for call in calls] + ends)
    return max(
        zip(accumulate(change for _, change in changes), (at for at, _ in changes), strict=True),
        default=(0, 0),
    )


def schedules_fire_once(seen: Evidence) -> Iterator[str]:
    for ticket in seen.trial.shop.schedules:
        yield from once(f"conversations of the trigger {ticket}", seen.conversations[ticket])
        if (reached := sorted(message["external_id"] for message in seen.messages[ticket])) != sorted(
            MEMBERS
        ):
            yield f"the journey {ticket} wrote to {reached}"


def totals_count_once(seen: Evidence) -> Iterator[str]:
    for what, counted, total in [
        (
            "runs",
            "COUNT(*) FROM runs WHERE state IN ('succeeded', 'failed')",
            "SUM(runs) FROM usage_totals WHERE outcome <> 'cancelled'",
        ),
        (
            "entries",
            "COUNT(*) FROM entries",
            "SUM(total) FROM journey_tallies WHERE step = '' AND measure = 'entered'",
        ),
        ("cells", "COUNT(*) FROM cells", "SUM(cells) FROM cell_counts"),
    ]:
        [row] = seen.query(f"SELECT (SELECT {counted}) AS counted, (SELECT {total}) AS total")
        if row["counted"] != row["total"]:
            yield f"there are {row['counted']} {what}, and the totals say {row['total']}"


def work_resumes(seen: Evidence) -> Iterator[str]:
    for death in seen.trial.deaths:
        if seen.trial.own_delay(death) > RESUME_SECONDS:
            yield f"the jobs of {death.node} waited {death.resumed_after:.0f} s"


def fenced(seen: Evidence) -> Iterator[str]:
    for call in seen.trial.stale:
        if seen.query(f"SELECT run FROM run_events WHERE events LIKE '%has answer {call.serial}\"%'"):
            yield f"a node committed answer {call.serial} after its job had gone to another"


# For once nothing is stuck, or the wait for that is over.
RULES: list[Callable[[Evidence], Iterator[str]]] = [
    nothing_lost,
    records_match_the_far_sides,
    failures_have_causes,
    no_effect_repeated,
    limits_hold,
    schedules_fire_once,
    totals_count_once,
    work_resumes,
    fenced,
]
