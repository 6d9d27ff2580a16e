"""Breaks a cluster under load, and checks what became of its work. See docs/faults.md."""

import argparse
import asyncio
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

from bench import servers
from bench.faults.checker import Verdict
from bench.faults.rounds import Round
from bench.harness import TARGET, Bench, Failed, Skipped, unwind_on_signals


async def play(this: Round, args: argparse.Namespace) -> list[Verdict]:
    if args.without_fencing:
        return [await this.without_fencing()]
    if args.short:
        return [await this.on_postgres(seconds=30, kills=4)]
    verdicts = [await this.on_postgres(seconds=55, kills=10)]
    try:
        verdicts.append(await this.on_sqlite())
    except Skipped as why:
        verdicts[0].skipped.append(str(why))
    return verdicts


def main() -> int:
    cli = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    cli.add_argument("--rounds", type=int, default=1, metavar="N", help="each has the next seed")
    cli.add_argument("--seed", type=int, default=1)
    form = cli.add_mutually_exclusive_group()
    form.add_argument("--short", action="store_true", help="fewer kills, and no SQLite")
    form.add_argument("--without-fencing", action="store_true", help="passes only if the checker objects")
    cli.add_argument("--may-mount", action="store_true", help=argparse.SUPPRESS)
    args = cli.parse_args()
    if args.rounds < 1:
        cli.error("--rounds must be at least 1")
    if not Path("/proc/net/tcp").exists():
        print(json.dumps({"skipped": ["everything: the suite needs Linux's /proc"]}))
        return 0

    unwind_on_signals()
    bench = Bench(Path(os.environ["ERRAND_BIN"]), TARGET / "debug", quick=False)
    start, verdicts, failed = time.time(), list[Verdict](), []
    with servers.postgres_programs() as programs:
        for seed in range(args.seed, args.seed + args.rounds):
            print(f"seed {seed}", file=sys.stderr, flush=True)
            try:
                played = asyncio.run(play(Round(bench, programs, args.may_mount, seed), args))
            except Failed as why:
                played = [Verdict(violations={"the round could not be played": [str(why)]})]
            broken = {rule for verdict in played for rule in verdict.violations}
            if "fenced" not in broken if args.without_fencing else broken:
                failed.append(seed)
            verdicts += played

    summary = {
        "passed": not failed,
        "rounds": args.rounds,
        "failed_seeds": failed,
        "seconds": round(time.time() - start),
        **{
            name: dict(sorted(sum((getattr(verdict, name) for verdict in verdicts), Counter()).items()))
            for name in ("faults", "acknowledged", "outcomes")
        },
        "slowest_resume_seconds": round(max(verdict.slowest_resume for verdict in verdicts), 1),
        "skipped": sorted({why for verdict in verdicts for why in verdict.skipped}),
        "violations": [verdict.violations for verdict in verdicts if verdict.violations],
    }
    print(json.dumps(summary, indent=2))
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
