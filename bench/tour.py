"""A round of the API and of Braze's routes on the demo's shop, with each call timed under its route."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

from bench.client import Client
from bench.harness import Cost, expect

API = "/api/v1"
# What the demo lacks, and a round needs.
DEFINITIONS: list[dict[str, object]] = [
    {"kind": "channel", "name": "app", "type": "in_app"},
    {"kind": "knowledge_source", "name": "papers"},
    {
        "kind": "journey",
        "name": "called",
        "state": "live",
        "entry": {"type": "api"},
        "reentry": {"overlap": True},
        "steps": [
            {"id": "tell", "type": "message", "channel": "app", "body": "Hello"},
            {"id": "wait", "type": "delay", "for": "1d"},
        ],
    },
]
# Streams, which never end.
UNREAD = {f"{API}/events", "/web_chat/{channel}/events"}


class Tour:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.costs: defaultdict[str, list[Cost]] = defaultdict(list)
        paths = client.call("GET", "/openapi.json")["paths"]
        self.routes = {f"{verb.upper()} {path}": it for path in paths for verb, it in paths[path].items()}
        # A route without parameters goes before one whose parameter it would match.
        self.patterns = {
            route: re.compile(re.sub(r"\{\w+\}", "[^/]+", route))
            for route in sorted(self.routes, key=lambda route: route.count("{"))
        }

    def send(self, request: str, body: object = None) -> Any:
        """`request` is a method and a whole path. Gives JSON as a value."""
        method, path = request.split(" ")
        answer, cost = self.client.timed(partial(self.client.send, method, path, body))
        bare = request.partition("?")[0]
        self.costs[next(route for route, it in self.patterns.items() if it.fullmatch(bare))].append(cost)
        try:
            return json.loads(answer)
        except ValueError:
            return answer

    def api(self, request: str, body: object = None) -> Any:
        return self.send(request.replace(" ", f" {API}"), body)

    def first(self, path: str) -> Any:
        return self.client.until(path, lambda page: page["items"])["items"][0]["id"]

    def settled(self, path: str, *busy: str) -> None:
        self.client.until(path, lambda found: found["state"] not in busy)

    def read_all(self, *paths: str) -> None:
        for path in paths:
            self.api(f"GET {path}")


def plain_reads(tour: Tour, _: int) -> None:
    for route in tour.routes:
        if route.startswith("GET") and "{" not in route and route.split()[1] not in UNREAD:
            tour.send(route)


def agents(tour: Tour, n: int) -> None:
    agent, given = "/agents/review-sentiment", {"input": {"review": f"Sample review {n}"}}
    stored, copy = "/definitions/agent/review-sentiment", f"/definitions/agent/copy-{n}"
    body = tour.api(f"GET {stored}")["body"]
    run = tour.api(f"POST {agent}/invoke", given)
    expect("a run's state", run["state"], "succeeded")
    tour.api(f"POST {agent}/preview", {"body": body, **given})
    tour.api(f"POST {agent}/prompt", {"body": body, **given})
    tour.api(f"POST /runs/{run['id']}/replay")
    tour.api("POST /definitions/check", {"kind": "agent", "name": "new", "body": body})
    tour.api("POST /definitions/apply", {"yaml": json.dumps({"kind": "agent", "name": f"new-{n}", **body})})
    tour.api(f"POST {stored}/duplicate", {"name": f"copy-{n}"})
    tour.api(f"PUT {copy}", {"body": {**body, "description": "Changed."}, "after": 1})
    tour.api(f"POST {copy}/publish", {"version": 2})
    tour.api(f"POST {copy}/restore", {"version": 1})
    tour.api(f"PUT {copy}/state", {"state": "archived"})
    tour.api("POST /providers/any/test", {"model": "m"})
    tour.api("POST /tools/find-products/offers")
    tour.api("POST /tools/find-products/try", {"arguments": {}})
    tour.read_all(*(f"/runs/{run['id']}{part}" for part in ["", "/events", "/plan"]))
    tour.read_all(f"{copy}/versions", f"{copy}/diff?from=1&to=2", f"{agent}/required-tests")
    tour.read_all("/providers/any/models")


def catalogs(tour: Tour, n: int) -> None:
    catalog, spec = "/catalogs/products", {"agent": "product-type", "recalculate": True}
    field, item = f"{catalog}/fields/type", f"{catalog}/items/S-{n}"
    tour.api(f"POST {catalog}/items", {"values": {"sku": f"S-{n}", "name": "Sample mug"}})
    tour.api(f"PATCH {item}", {"values": {"stock": 3}})
    expect("an edit", tour.api(f"GET {item}")["values"]["stock"], 3)
    tour.api(f"DELETE {item}")
    for action in ["try", "estimate"]:
        tour.api(f"POST {field}/{action}", spec)
    for action in ["pause", "resume"]:
        tour.api(f"POST {field}/{action}")
    for action in ["rerun/estimate", "rerun"]:
        tour.api(f"POST {field}/{action}", {"cells": "failed"})
    tour.api(f"PUT {catalog}/fields/other", {**spec, "outputs": {"type": "other"}})
    tour.api(f"POST {catalog}/fields/other/cancel")
    tour.api(f"DELETE {catalog}/fields/other")
    tour.read_all(field, *(catalog + part for part in ["", "/export", "/items", "/agents/product-type"]))

    for imports, settings in [(f"/catalogs/file-{n}/imports", {"replace": True}), ("/profile-imports", {})]:
        for ending in ["DELETE {}", "POST {}/commit"]:
            file = f"external_id,city\nfile-{n},Sampleton\n".encode()
            upload = f"{imports}/" + tour.api(f"POST {imports}?file=in.csv", file)["id"]
            tour.settled(upload, "reading")
            tour.api(f"PUT {upload}/settings", settings)
            tour.settled(upload, "reading")
            tour.read_all(imports, upload, *([f"{upload}/rejected"] if settings else []))
            tour.api(ending.format(upload))


def knowledge(tour: Tour, n: int) -> None:
    expect("results", len(tour.api("POST /knowledge/help/search", {"query": "returns"})["results"]), 3)
    tour.api(f"POST /knowledge/papers/documents?file={n}.md", b"# Sample\n\nSome words.")
    tour.read_all("/knowledge/help", "/knowledge/papers/documents")
    tour.api(f"DELETE /knowledge/papers/documents/{n}.md")
    tour.api("POST /knowledge/papers/rebuild")


def people(tour: Tour, n: int) -> None:
    who = {"external_id": f"made-{n}"}
    profile = "/profiles/" + tour.api("POST /profiles", who)["id"]
    tour.api(f"PATCH {profile}", {"attributes": {"email": f"made{n}@example.com"}})
    tour.api(f"PUT {profile}/consent", {"medium": "email", "subscribed": True})
    for action in ["estimate", "count", "sample"]:
        tour.api(f"POST /audiences/{action}", {"where": "segment = regulars"})
    tour.api("POST /filters/check", {"filter": "orders > 3"})
    tour.api("POST /retention/estimate", {"runs": 5})
    tour.api("POST /journeys/called/entries", who)
    feed = f"/feeds/app?external_id=made-{n}"
    tour.api("POST " + feed.replace("?", f"/{tour.first(feed)}/read?"))
    entry = "/journeys/called/entries/" + tour.first("/journeys/called/entries?step=wait")
    tour.read_all(profile, f"{profile}/timeline", feed, entry)
    tour.api(f"DELETE {entry}")
    tour.api(f"POST {profile}/export")
    tour.api("POST /people/export", who)
    tour.api("POST /people/erase", who)
    tour.api("DELETE /profiles/" + tour.api("POST /profiles", who)["id"])


def journeys(tour: Tour, _: int) -> None:
    journey, profile = "/journeys/winter-sale", tour.first("/profiles?search=wren.10@")
    draft = {"body": tour.api("GET /definitions/journey/winter-sale")["body"]}
    sample = {"message": {"channel": "app", "subject": "Hi", "body": "{{ ${email} }}"}, "profile": profile}
    tour.api(f"POST {journey}/estimate", draft)
    tour.api(f"POST {journey}/test", {**draft, "profile": profile})
    tour.api(f"POST {journey}/preview", sample)
    tour.api(f"POST {journey}/test-send", {"sample": sample, "to": "sample-10"})
    standard = tour.api("GET /definitions/standard/before-launch")["body"]
    tour.api("POST /standards/preview", {"standard": standard, "journey": "winter-sale"})
    key = next(
        it["key"] for it in tour.api(f"POST {journey}/check", draft)["results"] if it["status"] == "fail"
    )
    evaluation = tour.api(f"POST {journey}/evaluations", {})["id"]
    tour.api(f"POST {journey}/waivers", {"key": key, "reason": "A sample reason."})
    tour.read_all(
        f"{journey}/waivers", f"/evaluations/{evaluation}", f"/deliveries/{tour.first('/deliveries')}"
    )
    tour.api(f"DELETE {journey}/waivers/{key}")
    tour.read_all(
        *(f"/journeys/cart-reminder{part}" for part in ["", "/entries", "/experiments/subject_test"])
    )


def conversations(tour: Tour, _: int) -> None:
    request = {"agent": "help-desk", "objective": "How do returns work?"}
    path = "/conversations/" + tour.api("POST /background/conversations?wait=30s", request)["conversation_id"]
    tour.api(f"POST {path}/messages", {"text": "And repairs?"})
    tour.settled(path, "working")
    tour.read_all(path)
    tour.api("POST /assistant/read", {})
    tour.api(f"DELETE {path}")

    tour.send("GET /web_chat/shop-chat")
    session = tour.send("POST /web_chat/shop-chat/sessions", {})["session"]
    staff, tour.client = tour.client, replace(tour.client, headers={"X-Errand-Session": session})
    tour.send("POST /web_chat/shop-chat/messages", {"text": "Hello"})
    tour.send("POST /web_chat/shop-chat/handoff")
    chat = "/chats/" + tour.first("/chats")
    tour.api(f"POST {chat}/take_over")
    for action in ["replies", "notes"]:
        tour.api(f"POST {chat}/{action}", {"text": "A sample line."})
    tour.api(f"POST {chat}/assign", {})
    for action in ["hand_back", "resolve"]:
        tour.api(f"POST {chat}/{action}")
    tour.read_all(chat)
    tour.send("DELETE /web_chat/shop-chat/session")
    tour.client = staff
    tour.api(f"DELETE {chat}")
    preview = tour.api("POST /chat_previews", {"channel": "shop-chat"})["id"]
    tour.api(f"POST /chat_previews/{preview}/messages", {"text": "Hello"})


def tests(tour: Tour, _: int) -> None:
    cases, case = (
        "/test-sets/sentiment-cases",
        {"input": {"review": "Fine."}, "expected": {"sentiment": "positive"}},
    )
    saved = f"{cases}/cases/" + tour.api(f"POST {cases}/cases", {"case": case})["id"]
    tour.api(f"PUT {saved}", case)
    tour.api(f"DELETE {saved}")
    tour.api(f"POST {cases}/imports?file=in.csv", b"review,sentiment\nGood.,positive\n")
    tour.api(f"DELETE {cases}/cases")
    tour.api(f"POST {cases}/estimate", {})
    test = "/tests/" + tour.api(f"POST {cases}/tests", {})["id"]
    tour.settled(test, "running")
    tour.read_all(*(test + part for part in ["", "/report", "/results", "/results/1", "/export", "/junit"]))
    tour.read_all(f"{cases}/cases")
    tour.api(f"DELETE {test}")


def access(tour: Tour, n: int) -> None:
    tour.api("POST /keys", {"name": f"key-{n}"})
    keys = tour.api("GET /keys")["items"]
    tour.api("DELETE /keys/" + next(key["id"] for key in keys if key["name"] == f"key-{n}"))
    tour.api("POST /invitations", {"email": f"invited{n}@example.com", "role": "viewer"})
    tour.api("DELETE /invitations/" + tour.first("/invitations"))
    tour.api("POST /system/jobs/retry")


def braze(tour: Tour, n: int) -> None:
    """Each request is as large as Braze allows."""

    def send(request: str, body: object = None) -> Any:
        answer = tour.send(request, body)
        expect(f"errors of {request}", answer.get("errors", []), [])
        return answer

    ids = [f"braze-{n}-{number}" for number in range(75)]
    some, others = ids[:50], [f"other-{name}" for name in ids[:50]]
    aliases = [{"alias_name": name, "alias_label": "sample"} for name in some]
    strangers = [{**alias, "alias_label": "stranger"} for alias in aliases]
    for whom in [
        [{"external_id": name, "email": f"{name}@example.com"} for name in ids],
        [{"external_id": name, "visits": 1} for name in others],
        [{"user_alias": alias, "_update_existing_only": False, "seen": 1} for alias in strangers],
    ]:
        send("POST /users/track", {"attributes": whom})
    named = [{**alias, "external_id": alias["alias_name"]} for alias in aliases]
    send("POST /users/alias/new", {"user_aliases": named})
    known = [{"external_id": alias["alias_name"], "user_alias": alias} for alias in strangers]
    send("POST /users/identify", {"aliases_to_identify": known})
    pairs = [
        {"identifier_to_merge": {"external_id": other}, "identifier_to_keep": {"external_id": name}}
        for name, other in zip(some, others, strict=True)
    ]
    send("POST /users/merge", {"merge_updates": pairs})
    status = {"subscription_group_id": "newsletter", "subscription_state": "subscribed"}
    send("POST /subscription/status/set", {**status, "external_id": some})
    recipients = [{"external_user_id": name} for name in some]
    send("POST /canvas/trigger/send", {"canvas_id": "called", "recipients": recipients})
    send("POST /campaigns/trigger/send", {"campaign_id": "called", "recipients": recipients})
    users = send("POST /users/export/ids", {"external_ids": some})["users"]
    expect("attributes", [user["custom_attributes"] for user in users], [{"seen": 1, "visits": 1}] * 50)
    expect("people erased", send("POST /users/delete", {"external_ids": some})["deleted"], 50)

    catalog, fields = f"/catalogs/braze-{n}", [{"name": "id", "type": "string"}]
    send("POST /catalogs", {"catalogs": [{"name": f"braze-{n}", "description": "Sample", "fields": fields}]})
    send(f"POST {catalog}/fields", {"fields": [{"name": "stock", "type": "number"}]})
    for stock, method in enumerate(["POST", "PUT", "PATCH"]):
        send(f"{method} {catalog}/items", {"items": [{"id": name, "stock": stock} for name in some]})
        send(f"{method} {catalog}/items/one", {"items": [{"stock": stock}]})
    expect("an item", send(f"GET {catalog}/items/one")["items"], [{"id": "one", "stock": 2}])
    send(f"DELETE {catalog}/items/one")
    expect("items", len(send(f"GET {catalog}/items")["items"]), 50)
    send(f"DELETE {catalog}/items", {"items": [{"id": name} for name in some]})
    send(f"DELETE {catalog}/fields/stock")
    send(f"DELETE {catalog}")


PARTS = [agents, catalogs, knowledge, people, journeys, conversations, tests, access, braze, plain_reads]
