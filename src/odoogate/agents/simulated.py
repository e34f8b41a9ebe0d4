"""The simulated provider: rules, not a model. It makes real tool calls, and reports only what they return."""

import json
import re
from collections.abc import AsyncIterator, Generator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from pydantic_ai import messages as m
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

from odoogate.agents.questions import FORMS, Question, understand
from odoogate.agents.subjects import OVERDUE_REPORTS, is_name, singulars, subject_called
from odoogate.agents.turn import ABOUT_LINE, FILES_LINE, NEWS_LINE
from odoogate.tools.finder import Term

LABEL = "Simulated provider (fixed rules, no AI model): "
_PERIODS = ("day", "week", "month", "quarter", "year")
_MEANS = {
    **dict.fromkeys(("customer", "client", "vendor", "supplier", "contact"), ("partner_id",)),
    **dict.fromkeys(("salesperson", "salespeople", "user"), ("invoice_user_id", "user_id")),
    "status": ("state",),
    "category": ("categ_id",),
}
_KINDS = ("move_type", "type", "picking_type_code")  # what a record is, as against the state it is in
_DUE = ["name", "partner_id", "invoice_date_due", "amount_residual"]
_AMOUNTS = (
    "amount_total",
    "price_subtotal",
    "expected_revenue",
    "total_amount",
    "amount",
    "balance",
    "quantity",
    "x_amount",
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
                tool, arguments = script.throw(_UnableError(result.splitlines()[0]))
            else:
                tool, arguments = script.send(result)
    except (StopIteration, _UnableError) as end:
        yield LABEL + str(end)
    else:
        yield {0: DeltaToolCall(tool, json.dumps(arguments), tool_call_id=f"call{len(parts)}")}


def _after(start: str, lines: list[str]) -> str:
    return next((line.removeprefix(start) for line in lines if line.startswith(start)), "")


def _script(text: str, files: list[str], about: str, tools: set[str]) -> Script:
    if text.startswith(NEWS_LINE):
        return "; ".join(re.findall(r"^plan \w+ \w+$", text, re.MULTILINE)) + "."
    question = understand(text)
    if question is None:
        return f"I do not understand that. I can answer questions like: {'; '.join(FORMS)}."
    if question.kind == "attach":
        return (yield from _attach(question, files, about, tools))
    if question.kind == "this":
        model, id_ = _open_record(about)
        result = yield "odoo_read_resource", {"uri": f"odoo://record/{model}/{id_}"}
        return f"{about} has {len(rows_of(result))} fields that are filled in and exposed."
    answer = yield from _read(question)
    return answer + " That is all that you may see, not only your own." * question.own


def _read(question: Question) -> Script:
    if question.kind == "stock":
        for name in sorted(singulars(question.name), key=len, reverse=True):  # as it was typed, first
            if rows_of(result := (yield "odoo_report", {"name": "stock", "search": name})):
                break
        return _reported("stock", result)
    if question.kind == "revenue":
        by = min(singulars(question.by.lower() or "month"), key=len)
        return _reported("revenue", (yield "odoo_report", {"name": "revenue", "group_by": by}))
    try:
        term = yield from _subject(question.subject)
    except _UnableError:
        if not question.contact:
            raise
        question, term = replace(question, name=question.contact), Term("res.partner", ["contacts"], [])
    if term.model in OVERDUE_REPORTS.values():
        if question.by or question.name or question.limit or question.measure:
            return f"I can only list all {term.names[0]}."
        return _reported(term.model, (yield "odoo_report", {"name": term.model}))
    return (yield from (_add_up if question.kind in ("count", "total") else _list)(question, term))


def _list(question: Question, term: Term) -> Script:
    named = [["display_name", "ilike", question.name]] if question.name else []
    arguments: dict[str, Any] = {"model": term.model, "domain": [*term.domain, *named]}
    arguments |= {"limit": int(question.limit)} if question.limit else {}
    arguments |= {"fields": _DUE} if term.names[0].startswith("overdue") else {}
    result = yield "odoo_search_read", arguments
    what, matching = term.names[0] + _in_words(term.domain), f' "{question.name}"' * bool(named)
    answer = f"{_total(result)} {what} match{matching}"
    if named and term.domain and not rows_of(result):  # an order that is still a quotation, say
        result = yield "odoo_search_read", {**arguments, "domain": named}
        answer += f". Of all {term.model} records, {_total(result)} do"
    return f"{answer}, and {len(rows_of(result))} are shown."


def _subject(words: str) -> Generator[tuple[str, dict[str, Any]], str, Term]:
    if term := subject_called(words):
        return term
    try:
        found = rows_of((yield "odoo_read_resource", {"uri": f"odoo://find-model/{quote(words, safe=' ')}"}))
    except _UnableError as error:
        if not str(error).startswith("NOT_FOUND"):
            raise
        found = []
    for row in found:  # a model of this company's own
        if is_name(words, row["model"].removeprefix("x_")):
            return Term(row["model"], [f"{row['model']} records"], [])
    hint = f" The nearest that I know is {found[0]['holds']}." if found else ""
    raise _UnableError(f'I do not understand "{words}".{hint}')


def _open_record(about: str) -> tuple[str, str]:
    if not about:
        raise _UnableError("no record is open.")
    model, _, id_ = about.partition(" #")
    return model, id_


def _in_words(domain: list[Any]) -> str:
    conditions = (
        f"{name} {test} {', '.join(value) if isinstance(value, list) else value}"
        for name, test, value in domain
    )
    return f" ({'; '.join(conditions)})" if domain else ""


def _add_up(question: Question, term: Term) -> Script:
    arguments: dict[str, Any] = {"model": term.model, "domain": term.domain}
    if question.by or question.kind == "total":
        described = rows_of((yield "odoo_describe_model", {"model": term.model}))
        fields = {row["field"] for row in described}
        if question.by:
            arguments["group_by"] = [_group(each, fields) for each in question.by.lower().split(" and ")]
        if question.kind == "total" and (question.measure or fields & {*_AMOUNTS}):
            arguments["measures"] = [f"{_measure(question.measure.lower(), fields, term)}:sum"]
            if "state" in fields and not any(each[0] == "state" for each in term.domain):
                arguments |= _apart_by_state(term, arguments.get("group_by", []))
    result = yield "odoo_aggregate", arguments
    rows, what = rows_of(result), term.names[0] + _in_words(arguments["domain"])
    measure = arguments.get("measures", ["count"])[0]
    if "group_by" in arguments:
        return f"{measure} of {what} by {' and '.join(arguments['group_by'])}, in {len(rows)} rows."
    if measure == "count":
        return f"there are {rows[0]['count']} {what}."
    totals = (
        row[measure] + f" in {row['company_id']}" if "company_id" in row else row[measure] for row in rows
    )
    return f"{measure} of {what}: {'; '.join(totals) or 'none'}."


def _apart_by_state(term: Term, groups: list[str]) -> dict[str, Any]:
    """Or drafts and cancelled documents would be added to the real ones."""
    if "state" in groups:
        return {}
    if term.model == "account.move":
        return {"domain": [*term.domain, ["state", "=", "posted"]]}
    return {"group_by": [*groups, "state"]}


def _measure(words: str, fields: set[str], term: Term) -> str:
    asked = "_".join(word for word in words.split() if word not in ("amount", "value"))
    if asked:
        return _first(
            (words.replace(" ", "_"), f"amount_{asked}", f"{asked}_total", f"x_{asked}"), fields, words
        )
    owed = term.names[0].startswith(("unpaid", "overdue"))
    return _first(("amount_residual",) if owed else _AMOUNTS, fields, "an amount")


def _group(words: str, fields: set[str]) -> str:
    names = sorted(singulars(words.replace(" ", "_")), key=len, reverse=True)
    if period := next((name for name in names if name in _PERIODS), None):
        return f"{_first(_DATES, fields, 'a date')}:{period}"
    if "country" in names and "country_id" not in fields and "partner_id" in fields:
        return "partner_id.country_id"
    choices = ((*_MEANS.get(name, ()), name, f"{name}_id", f"x_{name}", f"x_{name}_id") for name in names)
    return _first(tuple(each for some in choices for each in some), fields, words)


def _attach(question: Question, files: list[str], about: str, tools: set[str]) -> Script:
    if "odoo_attach_file" not in tools:
        return "I cannot attach files here. That takes a writing role, and --allow-write."
    if not files:
        return "there is no file with this question."
    model, id_ = (yield from _record(question)) if question.subject else _open_record(about)
    states = []
    for name in files:
        result = yield "odoo_attach_file", {"model": model, "id": int(id_), "filename": name}
        states.append(result.splitlines()[0])
    return f"{'; '.join(states)}."


def _record(question: Question) -> Generator[tuple[str, dict[str, Any]], str, tuple[str, str]]:
    term, name = (yield from _subject(question.subject)), question.name
    if not name:
        raise _UnableError(f"say which of the {term.names[0]}, by its name or as #7. I attached nothing.")
    which = (
        [["id", "=", int(name[1:])]]
        if re.fullmatch(r"#\d{1,9}", name)
        else ["|", ["display_name", "=", name], ["display_name", "=", f"{name}."]]  # as in Acme Inc.
    )
    domain = [*(each for each in term.domain if each[0] in _KINDS), *which]
    result = yield "odoo_search_read", {"model": term.model, "domain": domain, "fields": ["display_name"]}
    if len(found := rows_of(result)) != 1:
        raise _UnableError(f'{_total(result)} {term.names[0]} are called "{name}", so I attached nothing.')
    return term.model, found[0]["id"]


def _first(choices: tuple[str, ...], fields: set[str], words: str) -> str:
    found = next((name for name in choices if name in fields), None)
    if found is None:
        raise _UnableError(f"I do not know which field is meant by {words}.")
    return found


def rows_of(result: str) -> Rows:
    header, *lines = (line.split("\t") for line in result.split("\n") if not line.startswith("# "))
    return [dict(zip(header, line, strict=True)) for line in lines]


def _total(result: str) -> str:
    counted = re.search(r"^# total: (\d+)", result, re.MULTILINE)
    return counted[1] if counted else str(len(rows_of(result)))


def _reported(name: str, result: str) -> str:
    notes = re.findall(r"^# (?!total:)(.+)", result, re.MULTILINE)
    return f"the {name} report has {_total(result)} rows." + "".join(f" It shows: {n}." for n in notes[:1])
