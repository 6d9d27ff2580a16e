"""The commands other than `enrich`."""

import json
from collections.abc import Iterable

from bench.files import Row, as_text, expect_rows, read_jsonl, write_csv, write_jsonl
from bench.harness import Bench, Cost, Workspace, expect, report
from bench.job import answer, customer, prepared


def product(number: int) -> Row:
    return {
        "id": f"SKU-{number:07}",
        "title": f"Trail jacket {number}",
        "description": f'Style {number}: light, warm and "packable", with taped seams and a crêpe lining.',
        "price": number % 300 + 0.95,
        "stock": number % 41,
    }


def catalog(bench: Bench) -> None:
    """Each export is the next import's file, so the last import shows that all came through whole."""
    rows = bench.size(100_000, 200)
    with bench.workspace() as files:
        file = files.folder / "products.csv"
        write_csv(file, map(product, range(rows)))
        lines = []
        for source, target in [("csv", "xlsx"), ("xlsx", "jsonl"), ("jsonl", "csv"), ("csv", None)]:
            with bench.workspace() as workspace:
                imported = workspace.errand("import", "catalog", "products", str(file))
                workspace.errand("export", "catalog", "products", "--format", "jsonl")
                items = map(as_text, read_jsonl(workspace.stdout))
                expect_rows(items, (as_text(product(n)) for n in range(rows)))
                if target:
                    file = file.with_suffix(f".{target}")
                    exported = workspace.errand("export", "catalog", "products", "--out", str(file))
                    lines += [(f"catalog import {source}", imported), (f"catalog export {target}", exported)]
        for label, cost in sorted(lines, key=lambda line: line[0]):
            report(label, cost, rows=rows)


def expect_answers(runs: Iterable[Row], count: int) -> None:
    expect_rows((run["output"] for run in runs), map(answer, range(count)))


def report_repeats(label: str, costs: list[Cost]) -> None:
    report(label, Cost.typical(costs), f"median of {len(costs)}")


def run(bench: Bench) -> None:
    with prepared(bench) as job:
        costs = []
        for number in range(bench.size(50, 3)):
            costs.append(
                job.workspace.errand("run", "subject", "--input", json.dumps(customer(number)), "--json")
            )
            expect("output", json.loads(job.workspace.stdout.read_bytes())["output"], answer(number))
        job.expect_calls(len(costs))
        report_repeats("run", costs)


def run_inputs(bench: Bench) -> None:
    rows = bench.size(100_000, 200)
    with prepared(bench) as job:
        write_jsonl(job.workspace.folder / "in.jsonl", map(customer, range(rows)))
        cost = job.workspace.errand("run", "subject", "--inputs", "in.jsonl", "--json")
        expect_answers(read_jsonl(job.workspace.stdout), rows)
        job.expect_calls(rows)
        report("run-inputs", cost, rows=rows)


def runs_list(bench: Bench) -> None:
    rows = bench.size(100_000, 200)
    with prepared(bench) as job:
        job.enrich(rows)
        cost = job.workspace.errand("runs", "list", "--json")
        expect_answers(
            sorted(read_jsonl(job.workspace.stdout), key=lambda run: int(run["input"]["id"])), rows
        )
        report("runs-list", cost, rows=rows)


def repeat(workspace: Workspace, label: str, words: list[str], prints: str) -> None:
    costs = []
    for _ in range(workspace.bench.size(50, 3)):
        costs.append(workspace.errand(*words))
        expect("output", workspace.stdout.read_text(encoding="utf-8"), prints)
    report_repeats(label, costs)


def render(bench: Bench) -> None:
    with bench.workspace() as workspace:
        workspace.write(
            "mail.liquid",
            "Hello {{ name | default: 'friend' }}\n{% for item in items %}{{ item.title | upcase }}: "
            "{% if item.stock > 0 %}{{ item.stock }} left{% else %}sold out{% endif %}\n{% endfor %}",
        )
        for count in [3, bench.size(5_000, 50)]:
            items = [product(number) for number in range(count)]
            workspace.write("data.json", json.dumps({"items": items}))
            text = "Hello friend\n"
            for item in items:
                stock = f"{item['stock']} left" if item["stock"] else "sold out"
                text += f"{item['title'].upper()}: {stock}\n"
            repeat(
                workspace, f"render {count:,} items", ["render", "mail.liquid", "--data", "data.json"], text
            )


def start_up(bench: Bench) -> None:
    words, costs = ["runs", "list", "--json"], []
    for _ in range(bench.size(50, 3)):
        with bench.workspace() as workspace:
            costs.append(workspace.errand(*words))
            expect("a database was made", (workspace.folder / workspace.db).exists(), True)
    report_repeats("start-up new database", costs)
    with bench.workspace() as workspace:
        workspace.errand(*words)
        repeat(workspace, "start-up existing database", words, "")
