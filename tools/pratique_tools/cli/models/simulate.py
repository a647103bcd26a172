"""`pratique simulate`."""

import hashlib
from collections import Counter
from dataclasses import asdict
from typing import Annotated

import typer

from pratique_tools.cli.output import JsonOption, notices, print_json, print_table, results


def simulate(
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same digest.")] = 1,
    seeds: Annotated[
        int, typer.Option(min=1, max=1_000_000, help="How many voyages, from that seed on.")
    ] = 1,
    faults: Annotated[
        bool, typer.Option("--faults", help="Break the network, the power and the gateway.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check on a virtual ship that every record is stored exactly once. Exits 1 if one is not."""
    from rich.progress import track

    from pratique_tools.simulator.trial import run_trial

    totals: Counter[str] = Counter()
    struck: Counter[str] = Counter()
    digests, failed = [], []
    quiet = not notices.is_terminal
    for each in track(range(seed, seed + seeds), console=notices, transient=True, disable=quiet):
        audit, injected = run_trial(each, faults)
        counts = asdict(audit)
        digests.append(counts.pop("digest"))
        totals.update(counts)
        struck += injected
        if not audit.passed:
            failed.append(each)
    digest = (
        digests[0] if seeds == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()[:16]
    )
    if as_json:
        named = dict(sorted(struck.items()))
        print_json({"seeds": seeds, **totals, "digest": digest, "faults": named, "failed": failed})
    else:
        rows = [*totals.items(), ("digest", digest)]
        print_table(["", ">"], ((name.replace("_", " "), value) for name, value in rows))
        if struck:
            print_table(
                ["fault", ">times"], ((k.replace("_", " "), n) for k, n in sorted(struck.items()))
            )
        results.print(
            f"The check failed. Seeds: {' '.join(map(str, failed))}."
            if failed
            else "Every record that reached flash was stored once, or counted as folded."
        )
    if failed:
        raise typer.Exit(1)
