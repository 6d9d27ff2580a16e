"""Times Errand as its users run it, and checks each result. See bench/README.md."""

import argparse
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from bench import (
    background,
    backups,
    browser,
    built_in,
    chats,
    commands,
    deep,
    enrich,
    history,
    idle,
    journeys,
    judge,
    knowledge,
    limit,
    llama,
    nodes,
    people,
    privacy,
    restate,
    server,
    soak,
    standards,
    streams,
    sweep,
    tenfold,
    tokens,
    trials,
)
from bench.harness import TARGET, Bench, Failed, Skipped, unwind_on_signals

CASES: dict[str, Callable[[Bench], None]] = {
    "sqlite": enrich.sqlite,
    "sqlite-million": enrich.sqlite_million,
    "postgres": enrich.postgres,
    "postgres-million": enrich.postgres_million,
    "again": enrich.again,
    "limit": limit.at_once,
    "latency": limit.with_latency,
    "wide": enrich.wide,
    "long": enrich.long,
    "rate-limit": enrich.rate_limit,
    "tokens": tokens.billed,
    "catalog": commands.catalog,
    "run": commands.run,
    "run-inputs": commands.run_inputs,
    "runs-list": commands.runs_list,
    "render": commands.render,
    "start-up": commands.start_up,
    "invoke": server.invoke,
    "invoke-postgres": server.on_postgres(server.invoke),
    "pages": server.pages,
    "pages-postgres": server.on_postgres(server.pages),
    "track": people.track,
    "track-postgres": server.on_postgres(people.track),
    "segments": people.segments,
    "segments-postgres": server.on_postgres(people.segments),
    "retention": privacy.retention,
    "retention-postgres": server.on_postgres(privacy.retention),
    "journey": journeys.walk,
    "journey-postgres": server.on_postgres(journeys.walk),
    "waiting": journeys.waiting,
    "waiting-postgres": server.on_postgres(journeys.waiting),
    "check": standards.check,
    "check-postgres": server.on_postgres(standards.check),
    "judge": judge.judge,
    "retrieval": knowledge.retrieval,
    "search": knowledge.search,
    "search-postgres": server.on_postgres(knowledge.search),
    "steps": background.steps,
    "steps-postgres": server.on_postgres(background.steps),
    "asking": background.asking,
    "asking-postgres": server.on_postgres(background.asking),
    "chats": chats.turns,
    "chats-postgres": server.on_postgres(chats.turns),
    "tests": trials.compare,
    "tests-postgres": server.on_postgres(trials.compare),
    "stream": streams.fill_with_stream,
    "stream-postgres": server.on_postgres(streams.fill_with_stream),
    "nodes": nodes.scaling,
    "soak": soak.sqlite,
    "soak-postgres": soak.postgres,
    "backup": backups.move,
    "disk": backups.disk,
    "disk-postgres": server.on_postgres(backups.disk),
    "tenfold": tenfold.sqlite,
    "tenfold-postgres": tenfold.postgres,
    "history": history.beside,
    "history-postgres": server.on_postgres(history.beside),
    "deep": deep.sqlite,
    "deep-postgres": deep.postgres,
    "sweep": sweep.everything,
    "sweep-postgres": server.on_postgres(sweep.everything),
    "console": browser.console,
    "idle": idle.servers_at_rest,
    "demo": server.demo,
    "sentiment": built_in.sentiment,
    "wordings": built_in.wordings,
    "magento": built_in.magento,
    "llama": llama.llama,
    "restate": restate.compare,
}


def build(quick: bool, soak_minutes: float) -> Bench:
    folder, given = TARGET / ("debug" if quick else "release"), os.environ.get("ERRAND_BIN")
    bench = Bench(Path(given).resolve() if given else folder / "errand", folder, quick, soak_minutes)
    bench.build("errand-bench-tools")
    if not given:
        bench.build("errand")
    return bench


def allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def main() -> int:
    cli = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    cli.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(CASES)} (default: all)")
    cli.add_argument("--quick", action="store_true", help="check the cases: tiny sizes, debug builds")
    cli.add_argument("--minutes", type=float, help="how long a soak lasts (default: 30)")
    args = cli.parse_args()
    if unknown := [name for name in args.names if name not in CASES]:
        cli.error(f"no such case: {', '.join(unknown)}; there are {', '.join(CASES)}")

    unwind_on_signals()
    allow_many_connections()
    bench, failed = build(args.quick, args.minutes or (0.5 if args.quick else 30)), False
    for name in args.names or CASES:
        try:
            CASES[name](bench)
        except Skipped as why:
            print(f"{name}: skipped: {why}", flush=True)
        except (Failed, OSError, subprocess.CalledProcessError) as why:
            print(f"{name}: FAILED: {why}", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
