"""Results on standard output: for a person, an agent, a program or a spreadsheet."""

import io
import json
import sys
from typing import TextIO

from odoogate.query.formats import Format, Writer
from odoogate.query.table import Document, Result


def show(result: Result, form: Format | None) -> None:
    if isinstance(result, Document) and form is Format.JSON:
        parts = [part if isinstance(part, str) else part.as_json() for part in result.parts]
        stdout().write(json.dumps({"parts": parts}, ensure_ascii=False) + "\n")
        return
    for part in result.parts if isinstance(result, Document) else (result,):
        if isinstance(part, str):
            stdout().write(part + "\n")
        elif form is Format.TABLE or (form is None and sys.stdout.isatty()):
            from odoogate.cli.terminal import draw

            draw(part)
        else:
            writer = Writer(form or Format.TEXT, stdout())
            writer.write(part)
            writer.close()


def stdout() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # on Windows a redirected one is not
    return sys.stdout
