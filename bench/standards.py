"""The exact checks on a journey of 200 steps, as the editor asks for them while one types."""

import json
from functools import partial

from bench.client import serving_with_key
from bench.files import write_csv
from bench.harness import Bench, Cost, expect, report
from bench.people import person

Document = dict[str, object]

BLOCKS = 25
AGENTS = 5
PARAGRAPH = "<p>The paths are dry again, and the days are long enough for the high route. Pack light.</p>\n"
DEFINITIONS: list[Document] = [
    {"kind": "channel", "name": "mail", "type": "sandbox"},
    {"kind": "channel", "name": "text", "type": "sandbox", "medium": "sms"},
    {"kind": "channel", "name": "push", "type": "sandbox", "medium": "push"},
    {"kind": "brand", "name": "shop", "forbidden_words": ["cheap", *(f"phrase {n}" for n in range(50))]},
    {"kind": "content_block", "name": "foot", "content": '<a href="{{ unsubscribe_url }}">Unsubscribe</a>'},
    {"kind": "segment", "name": "regulars", "where": "spent > 500"},
]
WRITER: Document = {
    "kind": "agent",
    "instructions": "Write a line for the customer.",
    "output": {"fields": {"line": "string", "tone": {"enum": ["warm", "plain", "brief"]}}},
    "fallback": {"line": "We have news", "tone": "plain"},
}


def block(n: int, word: str) -> list[Document]:
    """Eight steps: an agent, two branches, a context step, three messages and a delay."""
    name, line = "{{ ${first_name} | default: 'there' }}", f"{{{{ context.copy{n}.line }}}}"
    link = f"https://shop.example/{n}?utm_source=journey"
    foot, code = "{{content_blocks.${foot}}}", f"{{{{ context.code{n} }}}}"
    html = f'<p>Hi {name}, {line}</p>{PARAGRAPH * 20}<a href="{link}">{word}</a>{foot}'
    paths = [{"name": "Regulars", "if": "segment = regulars", "next": f"text{n}"}]
    return [
        {"id": f"ask{n}", "type": "agent", "agent": f"writer-{n % AGENTS}", "save_as": f"copy{n}"},
        {"id": f"set{n}", "type": "context", "set": {f"code{n}": f"{n}-{{{{ ${{user_id}} }}}}"}},
        {"id": f"wait{n}", "type": "delay", "for": "1d"},
        {"id": f"warm{n}", "type": "decision", "if": f"context.copy{n}.tone = warm", "else": f"who{n}"},
        {"id": f"mail{n}", "type": "message", "channel": "mail", "subject": line, "body": html},
        {"id": f"who{n}", "type": "audience_paths", "paths": paths, "else": f"push{n}"},
        {"id": f"text{n}", "type": "message", "channel": "text", "body": f"{line} {link} Reply STOP"},
        {
            "id": f"push{n}",
            "type": "message",
            "channel": "push",
            "body": f"{name}: {code}",
        },
    ]


def journey(faulty: int) -> Document:
    steps = [step for n in range(BLOCKS) for step in block(n, "Cheap" if n == faulty else "Look")]
    return {"entry": {"type": "schedule"}, "audience": "spent > 0", "steps": steps}


def check(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    """Each request has its one fault at another step, so no answer can be reused."""
    with bench.workspace(db) as workspace:
        write_csv(workspace.folder / "people.csv", map(person, range(bench.size(100_000, 300))))
        workspace.errand("import", "profiles", "people.csv")
        writers = ({**WRITER, "name": f"writer-{number}"} for number in range(AGENTS))
        workspace.apply(*DEFINITIONS, *writers, {"kind": "journey", "name": "j", **journey(0)})
        with serving_with_key(workspace) as client:
            costs = []
            for faulty in range(bench.size(BLOCKS, 2)):
                body = json.dumps({"body": journey(faulty)}).encode()
                found, cost = client.timed(partial(client.call, "POST", "/journeys/j/check", body))
                fails = [(it["rule"], it["step"]) for it in found["results"] if it["status"] == "fail"]
                expect("the faults", fails, [("forbidden_words", f"mail{faulty}")])
                costs.append(cost)
            slowest = f"slowest {max(cost.seconds for cost in costs) * 1000:.0f} ms"
            report(f"check 200 steps{engine}", Cost.typical(costs), slowest, f"{found['people']} people")
        report(f"errand check{engine}", workspace.errand("check", "j", "--json", may_exit=3))
