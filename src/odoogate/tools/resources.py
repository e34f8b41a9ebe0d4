"""Resources by address: guides that need no Odoo, and look-ups filtered by both boundaries."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from odoogate.errors import Code, GateError, did_you_mean, near, quoted
from odoogate.query.scope import Call, Scope
from odoogate.query.table import Document, Result, Table
from odoogate.tools import discovery
from odoogate.tools.finder import find_model
from odoogate.tools.info import server_info

SCHEME = "odoo://"
_GUIDES = Path(__file__).with_name("guides")


@dataclass(frozen=True)
class Resource:
    path: str
    description: str
    live: Callable[..., Awaitable[Result]] | None = None  # takes a Scope, then the address's parts

    @property
    def uri(self) -> str:
        return SCHEME + self.path

    @property
    def is_template(self) -> bool:
        return "{" in self.path

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", self.path) + "/?")


RESOURCES = (
    Resource("templates", "This list."),
    Resource(
        "session-bootstrap",
        "Who you are, the reports, and the main fields of the common models.",
        discovery.bootstrap,
    ),
    Resource("server/info", "Version, user, time zone, today, companies.", server_info),
    Resource("models", "The models that you can read, and what each holds.", discovery.models),
    Resource("find-model/{words}", "The model and filter for a business term, like vendor bill.", find_model),
    Resource("model/{model}/quick-schema", "A model's main fields.", discovery.quick_schema),
    Resource("model/{model}/fields", "All its fields, in brief.", discovery.fields),
    Resource("model/{model}/schema", "All its fields, with labels and help.", discovery.schema),
    Resource(
        "model/{model}/workflow",
        "Its states, the records in each, and the granted actions.",
        discovery.workflow,
    ),
    Resource("methods/{model}", "What can be done with a model.", discovery.methods),
    Resource("bundle/{models}", "The main fields of up to 10 models, separated by commas.", discovery.bundle),
    Resource(
        "record/{model}/{id}", "One record, with every stored field that has a value.", discovery.record
    ),
    Resource("reports", "The reports that you can run, and their arguments.", discovery.reports),
    Resource("policy", "What the policy lets out, and the limits.", discovery.policy),
    Resource("domain-syntax", "Guide: writing a filter."),
    Resource("aggregation", "Guide: counts, totals and groups."),
    Resource("pagination", "Guide: long results."),
    Resource("hierarchical", "Guide: parents and children."),
    Resource("model-limitations", "Guide: what Odoo's models do not mean, and what cannot be asked."),
)


def read_offline(call: Call, uri: str) -> Result | None:
    resource, parts = _find(uri)
    call.operation, call.model = resource.path, parts.get("model")
    if resource.live:
        return None
    if resource.path == "templates":
        return Table(("uri", "holds"), [(each.uri, each.description) for each in RESOURCES])
    return Document(((_GUIDES / f"{resource.path}.md").read_text(encoding="utf-8").strip(),))


async def read_resource(scope: Scope, uri: str) -> Result:
    resource, parts = _find(uri)
    assert resource.live, "read_offline answers the others"
    result = await resource.live(scope, *parts.values())
    return result.fitted() if isinstance(result, Document) else result


def _find(uri: str) -> tuple[Resource, dict[str, str]]:
    path = uri.removeprefix(SCHEME)
    for resource in RESOURCES:
        if match := resource.pattern.fullmatch(path):
            return resource, {name: unquote(part).strip() for name, part in match.groupdict().items()}
    hint = did_you_mean(near(uri, (resource.uri for resource in RESOURCES), 0.7)[:1])
    raise GateError(
        Code.NOT_FOUND, f"there is no resource {quoted(uri)}.{hint} {SCHEME}templates lists them all."
    )
