"""Tokens billed for each catalog row, with a call for each and with `rows_per_call`."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from bench import job, servers
from bench.built_in import outside
from bench.files import Row, expect_rows, read_csv, write_csv
from bench.harness import Bench, Cost, Skipped, expect, node_packages, report, started

ROWS_PER_CALL = 20
# What an answer's token costs, in prompt tokens, at a usual price.
ANSWER_PRICE = 4

Agent = Mapping[str, object]


@dataclass(frozen=True)
class Bill:
    calls: int
    messages: int
    schemas: int
    answers: int

    @property
    def tokens(self) -> int:
        return self.messages + self.schemas + self.answers

    @property
    def price(self) -> int:
        return self.messages + self.schemas + ANSWER_PRICE * self.answers


@dataclass(frozen=True)
class Fill:
    cost: Cost
    bill: Bill
    rows: list[Row]
    runs: int


def customers() -> tuple[Agent, Iterator[Row]]:
    """The standard job, less the variables that only repeat its input."""
    return {"instructions": job.RULES, "output": job.AGENT["output"]}, map(job.customer, range(1000))


def intents() -> tuple[Agent, Iterator[Row]]:
    folder = outside("intent-banking77")
    names = json.loads((folder / "categories.json").read_bytes())
    agent = {
        "instructions": "Read this message to a bank's support team. Choose the intent that fits it best.",
        "inputs": {"text": "required"},
        "output": {"fields": {"intent": {"type": "string", "enum": names}}},
    }
    return agent, islice(read_csv(folder / "test.csv"), 0, None, 3)


def descriptions() -> tuple[Agent, Iterator[Row]]:
    instructions = (
        "You write for a shop that sells home electronics. Write one sentence that describes the product for "
        "a search result, in at most 160 characters. Start with the brand and the kind of product. Then name "
        "the one or two features that would decide a purchase, with their figures. Use only the facts that "
        "you are given. Leave out model numbers, colours, prices and warranty terms. Be plain and practical: "
        "no superlatives, no exclamation marks, and no calls to action."
    )
    example = {
        "input": {
            "title": "Sample Audio Over-Ear Headphones - SA400",
            "description": "Sample Audio Over-Ear Headphones - SA400/ Active Noise Cancelling/ 40mm Drivers/ "
            "30 Hours Of Battery Life/ Folding Design/ Carrying Case Included/ Black Finish",
        },
        "output": {"seo": "Sample Audio over-ear headphones that cancel noise and play for 30 hours."},
    }
    agent = {
        "instructions": instructions,
        "inputs": {"title": "required", "description": "optional"},
        "examples": [example],
        "output": {"fields": {"seo": {"type": "string", "maxLength": 160}}},
    }
    return agent, read_csv(outside("retrieval-abt-buy") / "AbtBuy_Abt.csv")


def reviews() -> tuple[Agent, Iterator[Row]]:
    """With one line of instructions, there is little to share."""
    agent = {
        "instructions": "Read the customer's review. Decide whether its sentiment is positive or negative.",
        "output": {"fields": {"sentiment": {"type": "string", "enum": ["positive", "negative"]}}},
    }
    lines = outside("sentiment-uci/amazon_cells_labelled.txt").read_text(encoding="utf-8").splitlines()
    return agent, ({"text": line.split("\t")[0]} for line in lines)


@contextmanager
def billing_mock() -> Iterator[servers.Mock]:
    with started(["node", node_packages("billing-mock") / "mock.mjs"], stdout=subprocess.PIPE) as server:
        yield servers.Mock(servers.announced_url(server, "the billing mock"))


def fill(bench: Bench, agent: Agent, rows: Sequence[Row], rows_per_call: int, **limits: int) -> Fill:
    """The runs' tokens must add up to the mock's bill."""
    with billing_mock() as mock, bench.workspace() as workspace:
        provider = {"kind": "provider", "name": "mock", "type": "openai-compatible", **limits}
        named = {"kind": "agent", "name": "a", "model": "mock/mock", "rows_per_call": rows_per_call}
        workspace.apply({**provider, "base_url": f"{mock.url}/v1"}, {**named, **agent})
        write_csv(workspace.folder / "in.csv", rows)
        cost = workspace.errand("enrich", "in.csv", "--agent", "a", "--out", "out.csv", "--json")
        bill, said = Bill(**mock.stats()), json.loads(workspace.stdout.read_bytes())
        expect("tokens in the log", said["input_tokens"] + said["output_tokens"], bill.tokens)
        return Fill(cost, bill, list(read_csv(workspace.folder / "out.csv")), said["runs"])


def billed(bench: Bench) -> None:
    for case in (customers, intents, descriptions, reviews):
        label = f"tokens {case.__name__}"
        try:
            agent, source = case()
        except Skipped as why:
            print(f"{label}: skipped: {why}", flush=True)
            continue
        rows = list(islice(source, bench.size(1000, 60)))
        alone, packed = (fill(bench, agent, rows, size) for size in (1, ROWS_PER_CALL))
        expect_rows(packed.rows, alone.rows)
        before, after = alone.bill, packed.bill
        bare = (after.tokens - after.schemas) / (before.tokens - before.schemas)
        notes = [
            f"{before.tokens / alone.runs:.0f} tokens a row alone, {after.tokens / packed.runs:.0f} packed",
            f"{after.tokens / before.tokens:.0%} of the tokens ({bare:.0%} if schemas are free)",
            f"{after.price / before.price:.0%} of the price",
        ]
        report(label, packed.cost, *notes, rows=packed.runs)

    agent, source = customers()
    rows = list(islice(source, bench.size(1000, 60)))
    alone, packed = (fill(bench, agent, rows, size, requests_per_minute=3000) for size in (1, ROWS_PER_CALL))
    faster = f"{alone.cost.seconds / packed.cost.seconds:.1f} times the rate of a call for each row"
    report("tokens rate-limit", packed.cost, faster, rows=packed.runs)
