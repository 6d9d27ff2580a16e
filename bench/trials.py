"""Test sets: the standard job's agent on cases with a known answer."""

import json
from functools import partial

from bench.client import serving_with_key
from bench.files import Row, read_csv, write_csv
from bench.harness import Bench, expect, report
from bench.job import AGENT, answer, customer, prepared

SET = {"kind": "test_set", "name": "cases", "agent": "subject", "pass_rate": 0.7}


def case(number: int) -> Row:
    """Every fourth expects a segment that the mock does not give."""
    segment = "loyal" if number % 4 else "new"
    return {**customer(number), "subject": answer(number)["subject"], "segment": segment}


def compare(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    cases = bench.size(20_000, 200)
    with prepared(bench, db=db) as job:
        workspace = job.workspace
        workspace.apply(SET, {**AGENT, "temperature": 0})
        write_csv(workspace.folder / "cases.csv", map(case, range(cases)))
        report(f"import cases{engine}", workspace.errand("import", "cases", "cases", "cases.csv"), rows=cases)
        report(f"test of 20 cases{engine}", workspace.errand("test", "--limit", "20", may_exit=3))

        cost = workspace.errand(
            "test", "--against", "1", "--json", "--out", "out.csv", "--junit", "junit.xml"
        )
        test = json.loads(workspace.stdout.read_bytes())["test"]
        expect("pass rates", [side["score"]["rate"] for side in test["sides"]], [0.75, 0.75])
        statuses = [row["status"] for row in read_csv(workspace.folder / "out.csv")]
        expect(
            "statuses", statuses, ["passed" if n % 4 else "failed" for n in range(cases) for _ in range(2)]
        )
        job.expect_calls(20 + 2 * cases)
        report(f"test of two versions{engine}", cost, rows=2 * cases)

        with serving_with_key(workspace) as client:
            address = f"/tests/{test['id']}"
            for label, path in [
                ("a test", address),
                ("its report", f"{address}/report"),
                ("failed cases", f"{address}/results?status=failed"),
            ]:
                report(f"GET {label}{engine}", client.timed(partial(client.call, "GET", path))[1])
