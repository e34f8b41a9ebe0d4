"""Who is asking: their companies, language and calendar, and the currencies of their Odoo."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from odoogate.errors import Code, GateError
from odoogate.odoo.backend import Backend, Server
from odoogate.tasks import together


@dataclass(frozen=True)
class Currency:
    code: str
    decimals: int
    active: bool


@dataclass(frozen=True)
class Company:
    id: int
    name: str
    currency: Currency
    lineage: tuple[int, ...]  # itself and the companies that it is a branch of


@dataclass(frozen=True)
class Identity:
    server: Server
    login: str
    name: str
    zone: ZoneInfo
    lang: str
    week_start: int  # 1 is Monday, 7 is Sunday
    companies: tuple[Company, ...]  # the user's default company first
    currencies: Mapping[int, Currency]


async def load_identity(backend: Backend) -> Identity:
    server = await backend.server()

    async def table(model: str, *fields: str, archived: bool = False) -> list[dict[str, Any]]:
        arguments = {"domain": [], "fields": fields, "context": {"active_test": not archived}}
        rows: list[dict[str, Any]] = await backend.call(model, "search_read", arguments, bulk=True)
        return rows

    (user,), company_rows, currency_rows, languages = await together(
        [
            _own_record(backend, server.uid),
            table("res.company", "name", "currency_id", "parent_id"),
            table("res.currency", "name", "decimal_places", "active", archived=True),
            table("res.lang", "code", "week_start"),
        ]
    )
    currencies = {
        row["id"]: Currency(row["name"], row["decimal_places"], row["active"]) for row in currency_rows
    }
    parents = {row["id"]: row["parent_id"][0] for row in company_rows if row["parent_id"]}
    companies = [
        Company(row["id"], row["name"], currencies[row["currency_id"][0]], _lineage(row["id"], parents))
        for row in company_rows
        if row["id"] in user["company_ids"]
    ]
    # A language that was switched off makes Odoo refuse to read translated fields.
    language = min(languages, key=lambda row: (row["code"] != user.get("lang"), row["code"] != "en_US"))
    return Identity(
        server=server,
        login=user["login"],
        name=user["name"],
        zone=_zone(user["tz"] or "UTC"),
        lang=language["code"],
        week_start=int(language["week_start"]),
        companies=tuple(sorted(companies, key=lambda company: company.id != user["company_id"][0])),
        currencies=currencies,
    )


async def _own_record(backend: Backend, uid: int) -> Any:
    async def read(*extra: str) -> Any:
        fields = ["login", "name", "tz", "company_id", "company_ids", *extra]
        return await backend.call("res.users", "read", {"ids": [uid], "fields": fields}, bulk=True)

    try:
        return await read("lang")
    except GateError as error:
        if error.code is not Code.ODOO_VALIDATION_ERROR:
            raise
    return await read()  # Odoo 14 cannot read a language that was switched off


def _lineage(company: int, parents: Mapping[int, int]) -> tuple[int, ...]:
    line = [company]
    while (parent := parents.get(line[-1])) and parent not in line:
        line.append(parent)
    return tuple(line)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        raise GateError(
            Code.INVALID_CONFIG,
            f"this user's time zone, {name!r}, is unknown. Choose another in the user's Odoo preferences.",
        ) from None
