"""Who the user is, and what they can ask about."""

from odoogate.query.calendar import WEEKDAYS
from odoogate.query.scope import Scope
from odoogate.query.table import Ref, Row, Table
from odoogate.text import visible


async def readable_models(scope: Scope) -> list[str]:
    return await scope.session.readable(scope.exposure.models())


async def server_info(scope: Scope) -> Table:
    identity, today = scope.identity, scope.calendar.today()
    server = identity.server
    companies = (
        f"{Ref(company.id, visible(company.name))} ({company.currency.code})" for company in scope.companies
    )
    rows: list[Row] = [
        ("version", server.version),
        ("transport", server.transport),
        ("user", Ref(server.uid, visible(identity.name))),
        ("login", visible(identity.login)),
        ("language", identity.lang),
        ("time_zone", identity.zone.key),
        ("today", today),
        ("weekday", WEEKDAYS[today.weekday()]),
        ("companies", "; ".join(companies)),
        ("models", " ".join(await readable_models(scope))),
    ]
    return Table(("key", "value"), rows, scope.call.notes)
