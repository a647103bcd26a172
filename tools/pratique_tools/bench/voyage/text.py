"""The voyage's figures, for a terminal."""

from collections.abc import Iterator

from pratique_gateway.counts.document import Document

_PROCESSES = ("gateway", "worker", "page", "together")
DAY_HEADINGS = [
    ">day",
    ">records",
    ">seconds",
    ">CPU s",
    ">disk MB",
    *(f">{p}" for p in _PROCESSES),
]


def day_rows(ship: Document) -> Iterator[list[int]]:
    for day in ship["days"]:
        costs = [round(day[key]) for key in ("day", "records", "wall_s", "cpu_s", "disk_mb")]
        yield costs + [day["memory_mb"][name] for name in _PROCESSES]


def day_line(day: Document, days: int) -> str:
    memory = ", ".join(f"{name} {day['memory_mb'][name]}" for name in _PROCESSES)
    return (
        f"Day {day['day']} of {days}: {day['records']:,} records, {day['wall_s']:.0f} s "
        f"({day['cpu_s']:.0f} CPU), {day['disk_mb']:.0f} MB of disk. Peak MB: {memory}."
    )


def ship_lines(ship: Document) -> Iterator[str]:
    yield (
        f"{ship['crew']:,} people and {ship['nodes']:,} nodes, {ship['real_nodes']} of them real. "
        f"{ship['confirmed']:,} confirmed by {ship['tests']:,} tests."
    )
    yield (
        f"{ship['records_stored']:,} of {ship['records_written']:,} records stored, making "
        f"{ship['pair_days']:,} pair-days and {ship['minutes']:,.0f} minutes. "
        f"{len(ship['faults'])} faults against the tally."
    )
    yield (
        f"The gateway's CPU for a record: {ship['cpu_us_a_record']:.2f} µs, and "
        f"{ship['cpu_us_a_record_at_first']:.2f} µs in the first two days."
    )
    yield _page_line(ship["page"])


def storm_lines(storm: Document) -> Iterator[str]:
    yield (
        f"{storm['connections']:,} TLS connections came back with {storm['records']:,} records: "
        f"connected in {storm['all_connected_s']:.0f} s ({storm['retries']:,} retries), "
        f"acknowledged in {storm['all_acknowledged_s']:.0f} s, resolved in "
        f"{storm['all_resolved_s']:.0f} s and estimated in {storm['estimated_s']:.0f} s."
    )
    yield "Peak MB: " + ", ".join(f"{name} {storm['memory_mb'][name]}" for name in _PROCESSES) + "."
    yield _page_line(storm["page"])


def _page_line(page: Document) -> str:
    views = (f"{v} {t['median_s']:.2f}/{t['worst_s']:.2f}" for v, t in page["views"].items())
    failed = f" It failed {len(page['failures'])} times." * bool(page["failures"])
    return f"The page's seconds, median/worst: {', '.join(views)}.{failed}"
