"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import sys

from odoogate.errors import GateError


def main() -> None:
    # Imports make many objects and no garbage. At the usual threshold, collecting is a tenth of a start.
    gc.set_threshold(50_000)
    from odoogate.cli.app import app

    try:
        app()
    except GateError as error:
        sys.exit(str(error))
