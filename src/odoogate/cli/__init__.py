"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import sys

from odoogate.errors import GateError


def main() -> None:
    from odoogate.cli.app import app

    try:
        app()
    except GateError as error:
        sys.exit(str(error))
