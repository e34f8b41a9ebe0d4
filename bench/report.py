"""The medians and their ratios, as Markdown."""

import os
import platform
import re
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import compress
from pathlib import Path
from statistics import median

from bench.installs import count_tokens
from bench.measure import IN_FLIGHT, SOAK
from bench.work import READS


class Report:
    def __init__(self, samples, peers):
        self.samples, self.peers = samples, [peer.name for peer in peers]
        self.names = ["odoogate", *self.peers, "relay", "direct"]
        calls = [
            call
            for what in [*READS, "bill"]
            for jobs in samples[what].values()
            for job in jobs
            for call in job
        ]
        listings = [text for what in ("tools", "trimmed tools") for (text,) in samples[what].values()]
        self.tokens = count_tokens(
            [*listings, *(text for call in calls for text in (call.sent, call.received))]
        )

    def medians(self, what, figure=float):
        return {who: median(map(figure, samples)) for who, samples in self.samples[what].items()}

    def six_reads(self, figure):
        each = [self.medians(what, figure) for what in READS]
        return {who: sum(medians[who] for medians in each) for who in self.names}

    def received(self, calls):
        return sum(self.tokens[call.received] for call in calls)

    def both_ways(self, calls):
        return self.received(calls) + sum(self.tokens[call.sent] for call in calls)

    def row(self, title, figures, target="", *, of_direct=False, digits=0):
        rivals = [figures[who] for who in (["direct"] if of_direct else self.peers)]
        ratio = f"{figures['odoogate'] / min(rivals):.2f}x{' direct' * of_direct}" if rivals else ""
        return [
            title,
            *(f"{figures[who]:,.{digits}f}" if who in figures else "" for who in self.names),
            ratio,
            target,
        ]

    def table(self, title, rows, without=()):
        header = [title, *self.names, "Ratio", "Target"]
        lines = [header, ["---", *["--:"] * (len(header) - 2), "---"], *rows]
        kept = [title not in without for title in header]
        return "\n".join(f"| {' | '.join(compress(line, kept))} |" for line in lines)

    def costs(self):
        return [
            self.row("Result tokens, six reads", self.six_reads(self.received), "at most 0.5x"),
            self.row("Tool list tokens, read tools", self.medians("tools", self.tokens.get), "at most 0.25x"),
            self.row("The same, with `odoo-mcp` trimmed", self.medians("trimmed tools", self.tokens.get)),
            self.row("Bill, receipt, post and pay: calls", self.medians("bill", len), "at most 4"),
            self.row(
                "The same: tokens, sent and received", self.medians("bill", self.both_ways), "at most 0.5x"
            ),
        ]

    def speeds(self):
        search, soaked = self.medians("search", _milliseconds), self.medians("soaked")
        return [
            self.row("Six reads, ms", self.six_reads(_milliseconds), "at most 0.75x"),
            self.row("One search, ms", search, "at most 1.15x direct", of_direct=True, digits=1),
            self.row("Process start to first answer, ms", self.medians("start"), "at most 0.75x"),
            self.row(
                f"Calls per second, {IN_FLIGHT} in flight",
                self.medians("rate"),
                "at least 0.9x direct",
                of_direct=True,
            ),
            self.row("Memory, MB", self.medians("memory"), "at most 100 MB", digits=1),
            *(
                [self.row(f"Memory after {SOAK:,} more calls, MB", soaked, "flat", digits=1)]
                if soaked
                else []
            ),
        ]

    def by_read(self, title, figure, digits, without=()):
        rows = [self.row(what, self.medians(what, figure), digits=digits) for what in READS]
        return self.table(title, rows, ("Target", *without))

    def markdown(self):
        return "\n\n".join(
            [
                self.table("Tokens and calls", self.costs(), ["relay"]),
                self.by_read("Result tokens", self.received, 0, ["relay"]),
                self.table("Time and memory", self.speeds()),
                self.by_read("Time, ms", _milliseconds, 1),
            ]
        )


def _milliseconds(calls):
    return 1000 * sum(call.seconds for call in calls)


def conditions(odoo, peers, rounds, load):
    processor = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    software = [f"odoogate {version('odoogate')}", *(f"{peer.name} {peer.release}" for peer in peers)]
    return (
        f"{datetime.now(UTC):%F}, {rounds} rounds: {', '.join(software)}, mcp {version('mcp')}, Odoo {odoo}, "
        f"Python {platform.python_version()}.\n{len(os.sched_getaffinity(0))} cores of "
        f"{processor[1] if processor else platform.machine()}, {gigabytes:.0f} GB, {platform.system()}; "
        f"load average {load:.1f} before the run."
    )
