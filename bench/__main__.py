"""Measures odoogate beside its peers and direct calls, on a fresh Odoo 19 sandbox, and prints Markdown."""

import argparse
import asyncio
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import installs
from bench.gate import Gate
from bench.measure import SOAK, Run
from bench.peers import McpServerOdoo, OdooMcp
from bench.report import Report, conditions
from bench.wide import wide
from odoogate.sandbox import Sandbox


def progress(message):
    sys.stderr.write(f"{message}\n")


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="of the reads; the rest runs a third as often")
    parser.add_argument("--alone", action="store_true", help="only odoogate, the relay and direct calls")
    parser.add_argument(
        "--soak", action="store_true", help=f"also memory after {SOAK:,} calls to each server"
    )
    parser.add_argument(
        "--wide", action="store_true", help="instead: each feature and face, on three sizes of data"
    )
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.wide:
        sys.stdout.write(wide(max(1, options.rounds // 5), progress))
        return
    peers, load = [] if options.alone else [McpServerOdoo, OdooMcp], os.getloadavg()[0]
    installs.tokenizer()  # now, so that a missing Node does not cost a whole run
    sandbox = Sandbox("19", name="bench", progress=progress)
    try:
        running = sandbox.reset()
        with TemporaryDirectory(prefix="odoogate-bench-") as folder:
            run = Run(running, Path(folder), [Gate, *peers], progress)
            samples = asyncio.run(run.everything(options.rounds, options.soak))
    finally:
        sandbox.down()
    heading = conditions(running.version, peers, options.rounds, load)
    sys.stdout.write(f"{heading}\n\n{Report(samples, peers).markdown()}\n")


if __name__ == "__main__":
    main()
