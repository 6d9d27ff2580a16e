"""Steers generated requests past "not found" and "not a definition", with known values. Some go into a copy
of the OpenAPI document; what it says of answers stays as it is."""

from collections.abc import Iterator
from random import Random
from typing import Any

from scratch import ADMIN, FIELDS, ROWS, Seeds

Json = dict[str, Any]

KINDS = ["agent", "provider", "brand", "content_block", "catalog", "segment", "subscription_group"]
COLUMNS = ["id", "text", "price", "added", "sample"]


def operations(document: Json) -> Iterator[tuple[str, str, Json]]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method, path, operation


def offer(schema: Json, *values: object) -> Json:
    return {"anyOf": [{"enum": list(values)}, schema]}


def known_values(method: str, path: str, parameter: str, seeds: Seeds) -> list[object]:
    match path.removeprefix("/api/v1/").split("/")[0], parameter:
        # Braze's routes, which are at the root.
        case "", "name" if path.startswith("/catalogs"):
            return ["doomed" if path == "/catalogs/{name}" else "fed"]
        case "", "id" | "field" if path.startswith("/catalogs"):
            return ["1", "2", "3", "price"]
        case "profiles", "id":
            return ["6"] if method == "delete" else ["1"]
        case "profiles", "where":
            return ["segment = sample", "events.seen.count_7d > 0"]
        case "profile-imports", "id":
            return [seeds.profile_imports[0 if method == "delete" else 1 if method == "post" else 2]]
        case "definitions", "kind":
            return [*KINDS]
        case "definitions", "name" if method != "get":
            return ["spare"]
        case "catalogs", "field" if method in ("put", "delete") or path.endswith("/try"):
            return ["spare"]
        case "test-sets", "name" if path.endswith("/cases") and method == "delete":
            return ["spare"]
        case _, "name" | "agent" | "field":
            return ["sample"]
        case "catalogs", "id" if "/imports/" in path:
            return [seeds.imports[0 if method == "delete" else 1 if method == "post" else 2]]
        case "catalogs", "id":
            return ["8"] if method == "delete" else ["1", "2"]
        case "catalogs" | "profile-imports" | "test-sets", "file":
            return ["rows.csv", "rows.tsv", "rows.xlsx", "rows.jsonl"]
        case "catalogs", "sort":
            return [*COLUMNS]
        case "catalogs", "filter":
            return ["price > 2", "text contains mug"]
        case "tests", "place":
            return ["1"]
        case "tests", "side" | "index":
            return ["0"]
        case "test-sets", "expect":
            return ["price"]
        case "conversations" | "tests" | "test-sets", "id":
            return ["2"] if method == "delete" else ["1"]
        case "runs", "id":
            return [seeds.run]
        case "users" | "keys" | "invitations", "id":
            return ["1", "4", "5"]
    return []


def aim(case: Any, seeds: Seeds, random: Random) -> None:
    """Points most requests at something that exists. A path's parts must all be right at once."""
    if random.random() < 0.8:
        for parameter in case.path_parameters or {}:
            if values := known_values(case.method.lower(), case.path, parameter, seeds):
                case.path_parameters[parameter] = random.choice(values)
    if isinstance(case.body, bytes) and random.random() < 0.5:
        case.body = ROWS.encode() + case.body


def add(document: Json, seeds: Seeds) -> None:
    for method, path, operation in operations(document):
        for parameter in operation.get("parameters", []):
            values = known_values(method, path, parameter["name"], seeds)
            if values and parameter["in"] == "query":
                parameter["schema"] = offer(parameter["schema"], *values)

    schemas = document["components"]["schemas"]
    specs = [{"$ref": f"#/components/schemas/{name}"} for name in schemas if name.endswith("Spec")]
    for name in ("SaveDefinition", "CheckDefinition"):
        fields = schemas[name]["properties"]
        fields["body"] = {"anyOf": [*specs, fields["body"]]}

    fields_with_values: dict[tuple[str, str], list[object]] = {
        ("CheckDefinition", "kind"): [*KINDS, "workspace", "credential"],
        ("ApplyDefinitions", "yaml"): [seeds.definitions],
        ("FieldSpec", "agent"): ["sample"],
        ("BackgroundRequest", "agent"): ["sample"],
        ("WhichVersion", "version"): [1, 2],
        ("Invite", "email"): ["someone@example.com"],
        ("Join", "token"): [seeds.invitations[0]],
        ("BrazeSubscriptionStatus", "subscription_group_id"): ["sample"],
        ("BrazeIdentifier", "external_id"): ["cy", "dee", "eli"],
        ("NewName", "name"): ["copy", "another-copy"],
    }
    for (name, field), values in fields_with_values.items():
        fields = schemas[name]["properties"]
        fields[field] = offer(fields[field], *values)

    for name, field in (("NewItem", "values"), ("ItemEdit", "values"), ("ImportSettings", "types")):
        by_column = schemas[name]["properties"][field]
        by_column["properties"] = dict.fromkeys(COLUMNS, by_column["additionalProperties"])

    # Chance would not put these together before something had ended the session or the links.
    examples = {
        "NewItem": {"values": {"id": "9", "text": "Mug 9"}},
        "FieldSpec": {"agent": "spare"},
        "BrazeTrack": {"attributes": [{"external_id": "ada", "visits": {"inc": 1}}]},
        "BrazeItems": {"items": [{"price": 2}]},
        "BrazeNewCatalogs": {"catalogs": [{"name": "made", "fields": FIELDS}]},
        "BackgroundRequest": {"agent": "sample", "objective": "Describe", "utterances": ["Again"]},
        "Rerun": {"cells": "all"},
        "SignIn": ADMIN,
        "NameChange": {"name": "Sample Owner"},
        "LinkToken": {"token": seeds.invitations[0]},
        "Join": {"token": seeds.invitations[1], "name": "Sample Guest", "password": ADMIN["password"]},
    }
    for name, example in examples.items():
        schemas[name]["examples"] = [example]
