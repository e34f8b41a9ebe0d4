"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import sys

from odoogate.errors import GateError

_USUAL_THRESHOLD = gc.get_threshold()


def settle() -> None:
    """For a server, once its imports are done: from here on, garbage would only take memory."""
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLD)
    gc.enable()


def main() -> None:
    # Imports make many objects and no garbage. At the usual threshold, collecting is a tenth of a start.
    gc.set_threshold(50_000)
    from odoogate.cli.app import app

    try:
        app()
    except GateError as error:
        sys.exit(str(error))
