"""The built-in model beside llama.cpp's server: the same weights, prompts and schemas."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from bench.built_in import MODEL, Labelled, cpus, label, outside, reviews
from bench.files import Row, read_csv
from bench.harness import Bench, Cost, Failed, expect, report
from bench.llama_server import COMMIT, Llama, serving

# Room for a prompt and its answer.
TOKENS_PER_SLOT = 256


@dataclass(frozen=True)
class Job:
    name: str
    instructions: str
    fields: Mapping[str, Mapping[str, Any]]
    rows: list[Row]
    # What to say of the answers, so that worse or shorter ones cannot pass for speed.
    appraise: Callable[[list[Row]], str]


@dataclass(frozen=True)
class Tuning:
    quantization: str
    slots: int
    # In place of the schema, the prompt ends with the answer's start, and one token picks the label.
    by_hand: bool = False


def classification(count: int) -> Job:
    # Errand asks about a repeated row once, which must not count as speed.
    labelled = zip(*reviews("amazon_cells", "review", count), strict=True)
    distinct = {row["review"]: truth for row, truth in labelled}
    rows: list[Row] = [{"review": review} for review in distinct]

    def appraise(answers: list[Row]) -> str:
        pairs = zip(answers, distinct.values(), strict=True)
        right = sum(said["sentiment"] == truth for said, truth in pairs)
        return f"{right / len(rows):.1%} correct"

    instructions = "Read the customer review. Say whether its sentiment is positive or negative."
    fields = {"sentiment": {"type": "string", "enum": ["positive", "negative"]}}
    return Job("labels", instructions, fields, rows, appraise)


def free_text(count: int) -> Job:
    products = islice(read_csv(outside("retrieval-abt-buy/AbtBuy_Abt.csv")), 0, 8 * count, 8)

    def appraise(answers: list[Row]) -> str:
        return f"{sum(len(said['summary']) for said in answers) / len(answers):.0f} characters a row"

    instructions = (
        "You write for a shop that sells home electronics. Describe the product in one sentence. "
        "Then name its department: audio, video, computing, kitchen or other."
    )
    fields: dict[str, Row] = {
        "summary": {"type": "string", "maxLength": 160},
        "department": {"type": "string", "enum": ["audio", "video", "computing", "kitchen", "other"]},
    }
    return Job("text", instructions, fields, [{"title": row["title"]} for row in products], appraise)


def on_errand(bench: Bench, job: Job) -> Labelled:
    agent = {"kind": "agent", "name": "a", "model": MODEL, "instructions": job.instructions}
    result = label(bench, json.dumps({**agent, "output": {"fields": job.fields}}), list(job.fields), job.rows)
    expect("timeouts", result.timeouts, 0)
    return result


def prompt(llama: Llama, job: Job, row: Row) -> str:
    lines = "\n".join(f"{name}: {value}" for name, value in row.items())
    messages = [{"role": "system", "content": job.instructions}, {"role": "user", "content": lines}]
    return str(llama.call("/apply-template", {"messages": messages})["prompt"])


def ask(llama: Llama, job: Job, tuning: Tuning, text: str) -> tuple[Row, int]:
    """The answer, and how many tokens the model wrote for it."""
    request = {"prompt": text, "temperature": 0, "samplers": ["top_k"], "top_k": 1, "n_predict": 200}
    if not tuning.by_hand:
        schema = {"type": "object", "properties": job.fields, "required": list(job.fields)}
        reply = llama.call(
            "/completion", {**request, "json_schema": {**schema, "additionalProperties": False}}
        )
        expect("why llama-server stopped", reply["stop_type"], "eos")
        return json.loads(reply["content"]), reply["tokens_predicted"]
    [(name, field)] = job.fields.items()
    grammar = "root ::= " + " | ".join(map(json.dumps, field["enum"]))
    request |= {"prompt": f'{text}{{"{name}": "', "grammar": grammar, "n_predict": 1}
    start = llama.call("/completion", request)["content"]
    return {name: next(choice for choice in field["enum"] if start and choice.startswith(start))}, 1


def on_llama(cpu: str, job: Job, tuning: Tuning) -> Labelled:
    """Times the calls alone, after one that warms the server up."""
    slots = ["--parallel", str(tuning.slots), "--ctx-size", str(tuning.slots * TOKENS_PER_SLOT)]
    with (
        # No prompt comes twice, so none is copied to a cache. A slot still keeps their common start.
        serving(cpu, tuning.quantization, [*slots, "--cache-ram", "0"]) as llama,
        # More than the slots, so that none waits for the client.
        ThreadPoolExecutor(tuning.slots + 4) as clients,
    ):
        prompts = [prompt(llama, job, row) for row in job.rows]
        ask(llama, job, tuning, prompts[-1])
        began = time.perf_counter()
        replies = list(clients.map(lambda text: ask(llama, job, tuning, text), prompts))
        cost = Cost(time.perf_counter() - began, llama.peak_bytes())
        read = (llama.call("/tokenize", {"content": text})["tokens"] for text in prompts)
        answers, written = zip(*replies, strict=True)
        return Labelled(cost, list(answers), 0, sum(map(len, read)), sum(written))


def show(title: str, job: Job, result: Labelled, *notes: str) -> None:
    for answer in result.answers:
        expect("an answer's fields", list(answer), list(job.fields))
        for name, field in job.fields.items():
            value = answer[name]
            if not (value in field["enum"] if "enum" in field else len(value) <= field["maxLength"]):
                raise Failed(f"{title}: {value!r} is no {name}")
    tokens = f"{result.output_tokens / len(job.rows):.1f} tokens out"
    report(
        f"{job.name}: {title}", result.cost, job.appraise(result.answers), tokens, *notes, rows=len(job.rows)
    )


def side_by_side(bench: Bench, cpu: str, job: Job, tunings: Sequence[Tuning]) -> None:
    ours = on_errand(bench, job)
    show(f"errand{cpu}", job, ours)
    for tuning in tunings:
        theirs = on_llama(cpu, job, tuning)
        expect("tokens in llama-server's prompts", theirs.input_tokens, ours.input_tokens)
        title = f"llama{cpu} {tuning.quantization}{' by hand' if tuning.by_hand else ''}"
        show(title, job, theirs, f"Errand has {theirs.cost.seconds / ours.cost.seconds:.2f} times its rate")


# The fastest of those tried, for each build; see bench/README.md.
TUNINGS = {
    "": (Tuning("BF16", 16), Tuning("BF16", 4, by_hand=True)),
    " avx2": (Tuning("Q8_0", 16), Tuning("Q4_0", 4, by_hand=True)),
}


def llama(bench: Bench) -> None:
    print(f"llama.cpp {COMMIT}, with its loading left out; Errand's is included", flush=True)
    for cpu, on_cpu in cpus(bench).items():
        # BF16 is the fastest only where the CPU multiplies it.
        with_schema, by_hand = TUNINGS[cpu if has_bf16() else " avx2"]
        side_by_side(on_cpu, cpu, classification(bench.size(500, 10)), [with_schema, by_hand])
        side_by_side(on_cpu, cpu, free_text(bench.size(128, 4)), [with_schema])


def has_bf16() -> bool:
    features = Path("/proc/cpuinfo")
    return features.exists() and b"bf16" in features.read_bytes()
