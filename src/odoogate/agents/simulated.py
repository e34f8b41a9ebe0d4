"""The simulated provider: rules, not a model. It makes real tool calls, and reports only what they return."""

import json
import re
from collections.abc import AsyncIterator, Generator
from typing import Any
from urllib.parse import quote

from pydantic_ai import messages as m
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

from odoogate.agents.questions import FORMS, Question, understand
from odoogate.agents.turn import ABOUT_LINE, FILES_LINE
from odoogate.policy.rules import MODEL_NAME
from odoogate.tools.finder import is_name, term_called

LABEL = "Simulated provider (fixed rules, no AI model): "
_PERIODS = ("day", "week", "month", "quarter", "year")
_MEANS = {"customer": "partner_id", "vendor": "partner_id", "salesperson": "user_id", "status": "state"}
_AMOUNTS = (
    "amount_total",
    "price_subtotal",
    "expected_revenue",
    "total_amount",
    "amount",
    "balance",
    "quantity",
)
_DATES = ("date_order", "invoice_date", "date", "date_deadline", "create_date")

# A script yields a call, is sent its result, and returns the answer.
Script = Generator[tuple[str, dict[str, Any]], str, str]
Rows = list[dict[str, str]]


class _UnableError(Exception):
    """Its text is the answer."""


def simulated_model() -> FunctionModel:
    return FunctionModel(stream_function=_stream, model_name="simulated")


async def _stream(messages: list[m.ModelMessage], info: AgentInfo) -> AsyncIterator[str | DeltaToolCalls]:
    """Keeps no state: it replays the script against the results that this turn already has."""
    parts = [part for message in messages for part in message.parts]
    start, asked = [(i, part) for i, part in enumerate(parts) if isinstance(part, m.UserPromptPart)][-1]
    question, *rest = [each for each in asked.content if isinstance(each, str)]
    files = json.loads(_after(FILES_LINE, rest) or "[]")
    script = _script(question, files, _after(ABOUT_LINE, rest), {tool.name for tool in info.function_tools})
    try:
        tool, arguments = next(script)
        for result in (str(part.content) for part in parts[start:] if isinstance(part, m.ToolReturnPart)):
            if re.match(r"[A-Z_]{7,}: ", result):
                raise _UnableError(f"the call was refused. {result.splitlines()[0]}")
            tool, arguments = script.send(result)
    except (StopIteration, _UnableError) as end:
        yield LABEL + str(end)
    else:
        yield {0: DeltaToolCall(tool, json.dumps(arguments), tool_call_id=f"call{len(parts)}")}


def _after(start: str, lines: list[str]) -> str:
    return next((line.removeprefix(start) for line in lines if line.startswith(start)), "")


def _script(text: str, files: list[str], about: str, tools: set[str]) -> Script:
    if decided := re.findall(r"^plan \w+ \w+$", text, re.MULTILINE):
        return f"{'; '.join(decided)}."
    question = understand(text)
    if question is None:
        return f"I do not understand that. I can answer questions like: {'; '.join(FORMS)}."
    if question.kind == "this":
        if not about:
            return "no record is open."
        model, _, id_ = about.partition(" #")
        result = yield "odoo_read_resource", {"uri": f"odoo://record/{model}/{id_}"}
        return f"{about} has {len(rows_of(result))} fields that are filled in and exposed."
    if question.kind == "report":
        result = yield "odoo_report", question.arguments
        return f"the {question.arguments['name']} report has {len(rows_of(result))} rows. {_notes(result)}"
    model, domain, what = yield from _subject(question.subject)
    if question.kind == "attach":
        return (yield from _attach(question, model, domain, files, tools))
    if question.kind in ("count", "total"):
        return (yield from _add_up(question, model, domain, what))
    named = [["display_name", "ilike", question.name]] if question.name else []
    result = yield (
        "odoo_search_read",
        {"model": model, "domain": [*domain, *named]}
        | ({"limit": int(question.limit)} if question.limit else {}),
    )
    total = re.findall(r"^# total: (\d+)", result, re.MULTILINE)[0]
    return f"{total} {what} match, and {len(rows_of(result))} are shown."


def _subject(words: str) -> Generator[tuple[str, dict[str, Any]], str, tuple[str, list[Any], str]]:
    if MODEL_NAME.fullmatch(words) and re.search(r"[._]", words):
        return words, [], f"{words} records"
    if term := term_called(words):
        return term.model, term.domain, term.names[0] + _in_words(term.domain)
    found = rows_of((yield "odoo_read_resource", {"uri": f"odoo://find-model/{quote(words, safe=' ')}"}))
    for row in found:  # a model of this company's own
        if is_name(words, row["model"].removeprefix("x_")):
            return row["model"], [], f"{row['model']} records"
    raise _UnableError(f'I do not understand "{words}". The nearest that I know is {found[0]["holds"]}.')


def _in_words(domain: list[Any]) -> str:
    conditions = (
        f"{name} {test} {', '.join(value) if isinstance(value, list) else value}"
        for name, test, value in domain
    )
    return f" ({'; '.join(conditions)})" if domain else ""


def _add_up(question: Question, model: str, domain: list[Any], what: str) -> Script:
    arguments: dict[str, Any] = {"model": model, "domain": domain}
    if question.by or question.kind == "total":
        fields = {
            row["field"]: row["type"].rstrip("*~")
            for row in rows_of((yield "odoo_describe_model", {"model": model}))
        }
        if question.by:
            arguments["group_by"] = [_group(question.by.lower(), fields)]
        if question.kind == "total":
            if "state" in fields and not question.by and not any(each[0] == "state" for each in domain):
                arguments["group_by"] = ["state"]  # or cancelled documents would count
            asked = question.measure.lower().replace(" ", "_")
            choices = (
                (asked, f"amount_{asked}", f"{asked}_total", *_AMOUNTS * (asked == "amount"))
                if asked
                else _AMOUNTS
            )
            arguments["measures"] = [f"{_first(choices, fields, question.measure or 'an amount')}:sum"]
    rows = rows_of((yield "odoo_aggregate", arguments))
    measure = arguments.get("measures", ["count"])[0]
    if "group_by" in arguments:
        return f"{measure} of {what} by {arguments['group_by'][0]}, in {len(rows)} rows."
    if question.kind == "count":
        return f"there are {rows[0]['count']} {what}."
    totals = (
        row[measure] + f" in {row['company_id']}" if "company_id" in row else row[measure] for row in rows
    )
    return f"{measure} of {what}: {'; '.join(totals) or 'none'}."


def _group(words: str, fields: dict[str, str]) -> str:
    if words in _PERIODS:
        return f"{_first(_DATES, fields, 'a date')}:{words}"
    if words == "country" and "country_id" not in fields and "partner_id" in fields:
        return "partner_id.country_id"
    name = words.replace(" ", "_")
    return _first((name, f"{name}_id", _MEANS.get(words, name), f"x_{name}"), fields, words)


def _attach(question: Question, model: str, domain: list[Any], files: list[str], tools: set[str]) -> Script:
    if "odoo_attach_file" not in tools:
        return "I cannot attach files here. That takes a writing role, and --allow-write."
    if not files:
        return "there is no file with this question."
    which = (
        ["id", "=", int(question.name[1:])]
        if re.fullmatch(r"#\d{1,9}", question.name)
        else ["display_name", "=", question.name]
    )
    found = rows_of(
        (yield "odoo_search_read", {"model": model, "domain": [which], "fields": ["display_name"]})
    )
    if len(found) != 1:
        return f"{len(found)} {model} records are called {question.name}, so I attached nothing."
    states = []
    for name in files:
        states.append(
            (
                yield "odoo_attach_file", {"model": model, "id": int(found[0]["id"]), "filename": name}
            ).splitlines()[0]
        )
    return f"{'; '.join(states)}."


def _first(choices: tuple[str, ...], fields: dict[str, str], words: str) -> str:
    found = next((name for name in choices if name in fields), None)
    if found is None:
        raise _UnableError(f"I do not know which field is meant by {words}.")
    return found


def rows_of(result: str) -> Rows:
    header, *lines = (line.split("\t") for line in result.split("\n") if not line.startswith("# "))
    return [dict(zip(header, line, strict=True)) for line in lines]


def _notes(result: str) -> str:
    return next(
        (
            f"It shows: {line[2:]}."
            for line in result.split("\n")
            if line.startswith("# ") and "total:" not in line
        ),
        "",
    )
