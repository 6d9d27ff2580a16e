"""The built-in model, on public data that is kept outside the repository."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

from bench.files import Row, expect_rows, read_csv, write_csv
from bench.harness import ROOT, TARGET, Bench, Cost, Skipped, Workspace, expect, report

MODEL = "built-in/HuggingFaceTB/SmolLM2-135M-Instruct"
SOME_RUNS_FAILED = 3

DEPARTMENT_AGENT = f"""\
kind: agent
name: department
model: {MODEL}
instructions: You read a product from a clothing shop. Say which department sells it.
output:
  fields:
    department: {{type: string, enum: [men, women, gear]}}
"""

# Instructions, the input's name and the output's name. The last names no labels.
WORDINGS = [
    ("You are a sentiment classifier. Label the text as positive or negative.", "text", "sentiment"),
    (
        "Decide whether this review is positive or negative. Answer with the sentiment only.",
        "text",
        "sentiment",
    ),
    ("Read the text. Classify it as positive or negative.", "text", "label"),
    ("Read the customer review. Say whether its sentiment is positive or negative.", "text", "sentiment"),
    ("Classify the sentiment of the review. Answer positive or negative.", "review", "label"),
    ("You label reviews. Decide if the review is positive or negative.", "text", "value"),
    (
        "You are given a sentence from a review. Decide whether it is positive or negative.",
        "review",
        "sentiment",
    ),
    ("Judge the sentiment of this text. Is it positive or negative?", "text", "label"),
    ("Read the review below. Tell me whether the writer liked it or not.", "review", "value"),
]


def outside(name: str) -> Path:
    """The same folder as the tests': see crates/testkit/src/data.rs."""
    path = Path(os.environ.get("ERRAND_TEST_DATA", ROOT.parent / "shared/data")) / name
    if not path.exists():
        raise Skipped(f"{name} is absent; ERRAND_TEST_DATA names the folder that holds it")
    return path


@cache
def cpus(bench: Bench) -> dict[str, Bench]:
    """Errand as it is and, on a CPU with AVX-512, a copy that sees AVX2 alone; by their labels' endings."""
    features = Path("/proc/cpuinfo")
    if not (features.exists() and b"avx512f" in features.read_bytes() and shutil.which("objdump")):
        print("avx2: skipped: it needs Linux, a CPU with AVX-512 to hide, and objdump", flush=True)
        return {"": bench}
    copy = TARGET / "bench/errand-avx2"
    copy.parent.mkdir(parents=True, exist_ok=True)
    script = ROOT / "bench/without_avx512.py"
    subprocess.run([sys.executable, script, bench.errand, copy], check=True)
    return {"": bench, " avx2": replace(bench, errand=copy)}


@dataclass(frozen=True)
class Labelled:
    cost: Cost
    answers: list[Row]
    timeouts: int
    input_tokens: int
    output_tokens: int


def label(bench: Bench, agent: str, fields: list[str], rows: list[Row]) -> Labelled:
    """Times `errand enrich`. A row may time out, which is counted; any other failure is a fault."""
    with bench.workspace() as untimed:  # The first use downloads and quantizes the model.
        enrich(untimed, agent, rows[:1])
    with bench.workspace() as workspace:
        cost = enrich(workspace, agent, rows)
        summary = json.loads(workspace.stdout.read_bytes())
        timeouts = summary["failed"].pop("timeout", 0)
        expect("other failures", summary["failed"], {})
        if not timeouts:
            expect("rows filled", summary["filled"], len(rows))
        written = [dict(row) for row in read_csv(workspace.folder / "out.csv")]
        answers: list[Row] = [{field: row.pop(field) for field in fields} for row in written]
        expect_rows(written, rows)
        return Labelled(cost, answers, timeouts, summary["input_tokens"], summary["output_tokens"])


def enrich(workspace: Workspace, agent: str, rows: list[Row]) -> Cost:
    workspace.write("agent.yaml", agent)
    write_csv(workspace.folder / "in.csv", rows)
    words = ["enrich", "in.csv", "--agent", "agent.yaml", "--out", "out.csv", "--json"]
    return workspace.errand(*words, may_exit=SOME_RUNS_FAILED)


def reviews(name: str, column: str, count: int) -> tuple[list[Row], list[str]]:
    """The first sentences of a sentiment file, and their labels."""
    # Not `splitlines`, which also splits at the U+0085 inside some sentences.
    text = outside(f"sentiment-uci/{name}_labelled.txt").read_text(encoding="utf-8")
    pairs = [line.rsplit("\t", 1) for line in text.split("\n") if line][:count]
    truths = [{"0": "negative", "1": "positive"}[digit] for _, digit in pairs]
    return [{column: sentence} for sentence, _ in pairs], truths


def time_sentiment(bench: Bench, title: str, agent: str, column: str, field: str) -> None:
    for name in ["amazon_cells", "imdb"]:
        rows, truths = reviews(name, column, bench.size(1_000, 10))
        result = label(bench, agent, [field], rows)
        right = sum(said[field] == truth for said, truth in zip(result.answers, truths, strict=True))
        notes = f"{right / len(rows):.1%} correct", f"{result.timeouts} timeouts"
        report(f"{title} {name}", result.cost, *notes, rows=len(rows))


def sentiment(bench: Bench) -> None:
    example = (ROOT / "examples/review-sentiment.yaml").read_text(encoding="utf-8")
    agent, replaced = re.subn(r"(?m)^model: .*", f"model: {MODEL}", example)
    expect("`model` lines in the example", replaced, 1)
    for cpu, on_cpu in cpus(bench).items():
        time_sentiment(on_cpu, f"sentiment{cpu}", agent, "review", "sentiment")


def wordings(bench: Bench) -> None:
    for number, (instructions, column, field) in enumerate(WORDINGS, 1):
        output = {"fields": {field: {"type": "string", "enum": ["positive", "negative"]}}}
        agent = {"kind": "agent", "name": "a", "model": MODEL, "instructions": instructions, "output": output}
        time_sentiment(bench, f"wording {number}", json.dumps(agent), column, field)


def magento(bench: Bench) -> None:
    rows = list(islice(read_csv(outside("catalog-magento/products.csv")), bench.size(100, 2)))
    for cpu, on_cpu in cpus(bench).items():
        result = label(on_cpu, DEPARTMENT_AGENT, ["department"], rows)
        report(f"magento{cpu}", result.cost, f"{result.timeouts} timeouts", rows=len(rows))
