"""Writes a run's figures into BENCHMARKS.md, between its markers, and into the chart."""

import os
import platform
import re
from pathlib import Path

import chart
import peers
from compare import Result
from table import Table, duration
from workload import ROOT, SOURCES

DOCUMENT = ROOT / "BENCHMARKS.md"
CHART = SOURCES / "chart.svg"


def _machine(runs: int) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model.group(1) if model else platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    cores = len(os.sched_getaffinity(0))
    return f"Measured on {cores} cores of {processor} with {memory:.0f} GiB of memory. Runs: {runs}."


def _peer_versions() -> str:
    return "Peers: " + ", ".join(f"{peer} {peers.version(peer) or 'missing'}" for peer in peers.PEERS) + "."


def _bars(results: list[Result]) -> list[chart.Bar]:
    return [
        chart.Bar(
            result.job.title, result.speedup, f"{duration(result.ours.seconds)}; {result.ranked_peers[0]}"
        )
        for result in results
        if result.speedup
    ]


def _replace_section(document: str, name: str, text: str) -> str:
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->\n"
    return f"{document[: document.index(begin)]}{begin}{text}\n{document[document.index(end) :]}"


def write(tables: dict[str, Table], results: list[Result], runs: dict[str, int]) -> None:
    """Each section names its own machine, as groups may be measured apart."""
    document = DOCUMENT.read_text()
    for name, table in tables.items():
        paragraphs = ["\n".join(table.lines), _machine(runs.get(name, 1))]
        if name == "jobs":
            CHART.write_text(chart.svg("Speed-up of gfilters over the fastest peer", _bars(results)))
            paragraphs = [f"![Each job's speed-up]({CHART.relative_to(ROOT)})", *paragraphs, _peer_versions()]
        document = _replace_section(document, name, "\n\n".join(paragraphs))
    DOCUMENT.write_text(document)
