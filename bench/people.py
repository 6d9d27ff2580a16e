"""People: `/users/track`, a file of profiles, and segments over a large workspace."""

import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from bench.client import Client, connect, serving_with_key
from bench.files import Row, write_csv
from bench.harness import Bench, Cost, expect, report

# Braze's limit, which its clients keep to.
OBJECTS_A_REQUEST = 75
CONNECTIONS = 16
COUNTRIES = ["US", "GB", "DE", "FR", "BR", "JP", "IN"]
PLANS = ["free", "silver", "gold"]


def scattered(number: int, people: int) -> int:
    """Each person once, in no order that an index likes."""
    return number * 7919 % people


def person(number: int) -> Row:
    spread = number * 104_729 % 1_000_003
    return {
        "external_id": f"u-{spread:06x}-{number}",
        "email": f"user{spread}.{number}@example.com",
        "phone": f"+1415{2_000_000 + number}",
        "first_name": f"Sample{spread % 5000}",
        "country": COUNTRIES[number % 7],
        "time_zone": "Europe/Paris",
        "plan": PLANS[number % 3],
        "spent": number % 1000,
        "joined": f"202{number % 5}-0{1 + number % 9}-1{number % 10}",
    }


def event(number: int) -> Row:
    properties = {"sku": f"sku-{number % 997}", "page": "/outdoor/jackets", "seconds": number % 90}
    return {"external_id": person(number)["external_id"], "name": "viewed", "properties": properties}


def purchase(number: int) -> Row:
    bought = {"product_id": f"sku-{number % 997}", "currency": "USD", "price": 19.5}
    return {"external_id": person(number)["external_id"], **bought}


def update(number: int) -> Row:
    return {"external_id": person(number)["external_id"], "visits": {"inc": 1}}


def send_all(client: Client, array: str, objects: Iterable[Row]) -> Cost:
    """The bodies are made before the clock starts."""
    rows = list(objects)
    starts = range(0, len(rows), OBJECTS_A_REQUEST)
    bodies = [json.dumps({array: rows[start : start + OBJECTS_A_REQUEST]}).encode() for start in starts]

    def send(share: int) -> int:
        with closing(connect(f"{client.connection.host}:{client.connection.port}")) as connection:
            own = replace(client, connection=connection)
            answers = [json.loads(own.send("POST", "/users/track", b)) for b in bodies[share::CONNECTIONS]]
        expect("errors", [answer["errors"] for answer in answers if "errors" in answer], [])
        return sum(answer[f"{array}_processed"] for answer in answers)

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        processed, cost = client.timed(lambda: sum(pool.map(send, range(CONNECTIONS))))
    expect("objects processed", processed, len(rows))
    # It has been idle for a while, and the server may have closed it.
    client.connection.close()
    return cost


def track(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    people = bench.size(200_000, 1_000)
    order = [scattered(number, people) for number in range(people)]
    with bench.workspace(db) as workspace, serving_with_key(workspace) as client:
        for label, array, make in [
            ("new people", "attributes", person),
            ("updates", "attributes", update),
            ("events", "events", event),
            ("purchases", "purchases", purchase),
        ]:
            report(f"track {label}{engine}", send_all(client, array, map(make, order)), rows=people)
        where = "visits = 1 and events.viewed.count = 1 and events.purchase.revenue = 19.5"
        expect("people", client.call("POST", "/audiences/count", {"where": where})["people"], people)


# Each filter, and who passes it. Every other person has viewed something, and every fifth has bought.
FILTERS: dict[str, tuple[str, Callable[[int], bool]]] = {
    "attributes": (
        "country in (US, GB) and plan != free and spent > 500",
        lambda n: n % 7 < 2 and n % 3 > 0 and n % 1000 > 500,
    ),
    "events": (
        "events.viewed.count_30d >= 1 and events.purchase.last is blank",
        lambda n: n % 2 == 0 and n % 5 > 0,
    ),
    "mixed": (
        "(segment = gold or joined after 2023-12-31) and reachable contains email"
        " and not events.purchase.revenue_90d > 10",
        lambda n: (n % 3 == 2 or n % 5 == 4) and n % 5 > 0,
    ),
}


def segments(bench: Bench, db: str = "errand.db", engine: str = "") -> None:
    people = bench.size(1_000_000, 3_000)
    with bench.workspace(db) as workspace:
        write_csv(workspace.folder / "people.csv", map(person, range(people)))
        cost = workspace.errand("import", "profiles", "people.csv", "--json")
        expect("profiles added", json.loads(workspace.stdout.read_bytes())["added"], people)
        report(f"import profiles{engine}", cost, rows=people)
        workspace.apply({"kind": "segment", "name": "gold", "where": "plan = gold"})

        with serving_with_key(workspace) as client:
            order = [scattered(number, people) for number in range(people)]
            viewers, buyers = [n for n in order if n % 2 == 0], [n for n in order if n % 5 == 0]
            cost = send_all(client, "events", map(event, viewers))
            report(f"track among them{engine}", cost, rows=len(viewers))
            send_all(client, "purchases", map(purchase, buyers))

            for label, (where, passes) in FILTERS.items():
                wanted = sum(map(passes, range(people)))
                for route, leeway in [("estimate", people // 50), ("count", 0)]:
                    ask = partial(client.call, "POST", f"/audiences/{route}", {"where": where})
                    sizes, costs = zip(*(client.timed(ask) for _ in range(3)), strict=True)
                    miss = abs(sizes[0]["people"] - wanted)
                    expect(f"{route} of {wanted}, off by {miss}, is near enough", miss <= leeway, True)
                    notes = [f"off by {miss / people:.2%} of everyone"] if miss else []
                    report(f"{route} {label}{engine}", Cost.typical(costs), *notes)

            oldest = person(0)
            for label, search in [("address", str(oldest["email"])), ("part of it", "user0.0@")]:
                page, cost = client.timed(partial(client.call, "GET", f"/profiles?search={quote(search)}"))
                expect("found", [one["external_id"] for one in page["items"]], [oldest["external_id"]])
                report(f"search by {label}{engine}", cost)
