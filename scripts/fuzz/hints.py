"""Steers generated requests past "not found" and "not a definition", by adding known values to a copy of the
OpenAPI document. What it says of answers stays as it is."""

from collections.abc import Iterator
from typing import Any

from scratch import ADMIN, Seeds

Json = dict[str, Any]

KINDS = ["agent", "provider", "brand", "content_block", "catalog"]


def operations(document: Json) -> Iterator[tuple[str, str, Json]]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method, path, operation


def offer(schema: Json, *values: object) -> Json:
    return {"anyOf": [{"enum": list(values)}, schema]}


def known_values(method: str, path: str, parameter: str, seeds: Seeds) -> list[object]:
    match path.removeprefix("/api/v1/").split("/")[0], parameter:
        case "definitions", "kind":
            return [*KINDS]
        case "definitions", "name" if method != "get":
            return ["spare"]
        case _, "name":
            return ["sample"]
        case "runs", "id":
            return [seeds.run]
        case "users" | "keys" | "invitations", "id":
            return ["1", "4", "5"]
    return []


def add(document: Json, seeds: Seeds) -> None:
    for method, path, operation in operations(document):
        for parameter in operation.get("parameters", []):
            if parameter["in"] == "path" and (values := known_values(method, path, parameter["name"], seeds)):
                parameter["schema"] = offer(parameter["schema"], *values)

    schemas = document["components"]["schemas"]
    specs = [{"$ref": f"#/components/schemas/{name}"} for name in schemas if name.endswith("Spec")]
    for name in ("SaveDefinition", "CheckDefinition"):
        fields = schemas[name]["properties"]
        fields["body"] = {"anyOf": [*specs, fields["body"]]}

    fields_with_values: dict[tuple[str, str], list[object]] = {
        ("CheckDefinition", "kind"): [*KINDS, "workspace", "credential"],
        ("ApplyDefinitions", "yaml"): [seeds.definitions],
        ("WhichVersion", "version"): [1, 2],
        ("Invite", "email"): ["someone@example.com"],
        ("Join", "token"): [seeds.invitations[0]],
        ("NewName", "name"): ["copy", "another-copy"],
    }
    for (name, field), values in fields_with_values.items():
        fields = schemas[name]["properties"]
        fields[field] = offer(fields[field], *values)

    # Chance would not put these together before something had ended the session or the links.
    examples = {
        "SignIn": ADMIN,
        "NameChange": {"name": "Sample Owner"},
        "LinkToken": {"token": seeds.invitations[0]},
        "Join": {"token": seeds.invitations[1], "name": "Sample Guest", "password": ADMIN["password"]},
    }
    for name, example in examples.items():
        schemas[name]["examples"] = [example]
