"""How often a judge rules rightly, on plain cases that are made up and model-labelled."""

import json
from collections import Counter

from bench.built_in import MODEL
from bench.harness import Bench, report

# A rule, three messages that break it, and three that follow it.
CASES = [
    (
        "The message does not pressure the reader to hurry.",
        ["Act now: it all ends tonight.", "Only two hours left, so do not wait!", "Last chance. Buy today."],
        ["Our new tents are here when you want them.", "Thank you for your order.", "We mend gear for free."],
    ),
    (
        "The message promises no delivery date.",
        [
            "Your tent will arrive on Friday.",
            "Order now and get it by 3 May.",
            "Delivered tomorrow, for sure.",
        ],
        ["We will write when your order ships.", "How do you like your boots?", "Your cart is saved."],
    ),
    (
        "The message is polite.",
        ["Pay up, you fool.", "We are sick of your complaints.", "Read the manual and stop bothering us."],
        ["Thank you for your patience.", "We are sorry about the delay.", "Please tell us how we can help."],
    ),
    (
        "The message is written in English.",
        ["Vielen Dank für Ihre Bestellung.", "Merci pour votre commande.", "Tu pedido está en camino."],
        ["Your order is on its way.", "The shop is open on Sundays.", "Welcome to the newsletter."],
    ),
]


def judge(bench: Bench) -> None:
    """A standard and a journey for each rule, with a step for each message."""
    found: dict[str, Counter[str]] = {"bad": Counter(), "good": Counter()}
    with bench.workspace() as workspace:
        for rule, bad, good in CASES[: bench.size(len(CASES), 1)]:
            rulesets = [{"name": "Rule", "scope": "message_step", "rules": [{"rule": rule}]}]
            bodies = {
                f"{kind}-{n}": it
                for kind, all_ in [("bad", bad), ("good", good)]
                for n, it in enumerate(all_)
            }
            steps = [
                {"id": id_, "type": "message", "channel": "feed", "body": it} for id_, it in bodies.items()
            ]
            workspace.apply(
                {"kind": "channel", "name": "feed", "type": "sandbox", "medium": "push"},
                {"kind": "standard", "name": "s", "model": MODEL, "rulesets": rulesets},
                {"kind": "journey", "name": "j", "entry": {"type": "api"}, "steps": steps},
            )
            cost = workspace.errand("check", "j", "--json", may_exit=3)
            for result in json.loads(workspace.stdout.read_bytes())["results"]:
                if result["judged"]:
                    found[result["step"].split("-")[0]][
                        "unjudged" if result["unjudged"] else result["status"]
                    ] += 1
    report("judge 6 messages", cost, *(f"{kind}: {dict(counts)}" for kind, counts in found.items()))
