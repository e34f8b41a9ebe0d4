"""OAuth 2.1. Each step may reach either replica."""

import asyncio
import base64
import hashlib
import secrets
import time

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from support.server import Console
from team import rig

from odoogate.team.team import open_team
from odoogate.team.tokens import Kind

pytestmark = pytest.mark.odoo
BACK = "http://127.0.0.1:1/callback"  # never fetched: the tests read the redirect


def register(server, back=BACK, method="none"):
    about = {"client_name": "Assistant", "redirect_uris": [back], "token_endpoint_auth_method": method}
    return rig.HTTP.post(f"{server.url}/register", json=about)


class Assistant:
    def __init__(self, replicas, console, **about):
        self.servers, self.console = replicas, console
        self.about, self.verifier = register(replicas[1], **about).json(), secrets.token_urlsafe(48)
        self.own = {name: self.about[name] for name in ("client_id", "client_secret") if self.about.get(name)}
        self.back = self.about["redirect_uris"][0]

    def ask(self, **changed):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).decode()
        query = {
            "response_type": "code",
            "client_id": self.about["client_id"],
            "redirect_uri": self.back,
            "code_challenge": challenge.rstrip("="),
            "code_challenge_method": "S256",
            "state": "mine",
            "resource": f"{self.servers[0].url}/mcp",
        }
        sent = {name: value for name, value in (query | changed).items() if value}
        return rig.HTTP.get(f"{self.servers[1].url}/authorize", params=sent)

    def consent(self, decision="allow"):
        return answer_in(self.console.submit(self.ask().headers["location"], decision=decision))

    def redeem(self, code, **changed):
        form = {"code": code, "code_verifier": self.verifier, "redirect_uri": self.back}
        return self.send("/token", grant_type="authorization_code", **form | changed)

    def connect(self):
        return self.redeem(self.consent()["code"]).json()

    def refresh(self, token, **changed):
        return self.send("/token", grant_type="refresh_token", refresh_token=token, **changed)

    def send(self, path, **form):
        return rig.HTTP.post(self.servers[1].url + path, data=self.own | form)

    def statuses(self, token):
        return {rig.post(server, token).status_code for server in self.servers}


def answer_in(reply):
    return dict(httpx2.URL(reply.headers["location"]).params)


@pytest.fixture(scope="module")
def console(server, keys):
    with server.sign_in("team-eve", keys["team-eve"]) as signed_in:
        yield signed_in


@pytest.fixture
def assistant(replicas, console):
    return Assistant(replicas, console)


async def test_the_sdk_client_connects_by_url_alone_and_refreshes(server, keys):
    def as_the_person(start):
        with Console(trust_env=False, timeout=120, follow_redirects=True) as browser:
            sign_in = browser.get(start)
            consent = browser.submit(sign_in.url, login="team-eve", key=keys["team-eve"])
            assert "Connect “An SDK client”?" in consent.text
            browser.submit(consent.url, decision="allow")

    auth = BrowserAuth("An SDK client", open_url=lambda start: asyncio.to_thread(as_the_person, start))
    own = auth.for_server(url := f"{server.url}/mcp")
    async with (
        httpx2.AsyncClient(auth=auth, trust_env=False, timeout=120) as http,
        Client(streamable_http_client(url, http_client=http)) as agent,
    ):
        first = await own.get_tokens()
        assert (await own.refresh()).refresh_token != first.refresh_token
        answer = await agent.call_tool("odoo_search_read", rig.OWN_LEADS)
    assert rig.owners(answer.content[0].text) == {"team-eve"}
    await own.delete_tokens(revoke=True)
    assert rig.post(server, first.access_token).status_code == 401


def test_a_code_needs_its_verifier_client_and_redirect_and_works_once(assistant, replicas, console):
    answer, other = assistant.consent(), register(replicas[0]).json()["client_id"]
    assert answer["state"] == "mine"
    for wrong in ({"code_verifier": "x" * 43}, {"client_id": other}, {"redirect_uri": f"{BACK}2"}):
        assert assistant.redeem(answer["code"], **wrong).status_code == 400, wrong
    assert assistant.statuses(answer["code"]) == {401}
    access = assistant.redeem(answer["code"]).json()["access_token"]
    assert assistant.statuses(access) == {200}
    assert assistant.redeem(answer["code"]).json()["error"] == "invalid_grant"
    assert assistant.statuses(access) == {401}


def test_a_refresh_token_rotates_and_a_second_use_revokes_the_connection(assistant):
    first = assistant.connect()
    assert assistant.statuses(first["refresh_token"]) == {401}
    assert assistant.refresh(first["access_token"]).status_code == 400
    second = assistant.refresh(first["refresh_token"]).json()
    assert assistant.statuses(second["access_token"]) == {200}
    assert assistant.refresh(first["refresh_token"]).json()["error"] == "invalid_grant"
    assert assistant.statuses(second["access_token"]) == {401}
    assert assistant.refresh(second["refresh_token"]).status_code == 400


def test_tokens_are_for_this_resource_alone(assistant, strict):
    assert answer_in(assistant.ask(resource="https://other.example/mcp"))["error"] == "invalid_target"
    tokens = assistant.connect()
    assert rig.post(strict, tokens["access_token"]).status_code == 401
    form = {**assistant.own, "grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    assert rig.HTTP.post(f"{strict.url}/token", data=form).json()["error"] == "invalid_grant"
    assert assistant.refresh(tokens["refresh_token"]).status_code == 200


def test_there_is_no_code_without_pkce_a_registered_redirect_and_consent(assistant, console):
    for weak in ({"code_challenge": None}, {"code_challenge_method": "plain"}):
        assert answer_in(assistant.ask(**weak))["error"] == "invalid_request"
    assert assistant.ask(redirect_uri="https://other.example/callback").status_code == 400
    assert assistant.consent("deny") == {"error": "access_denied", "state": "mine"}
    page = assistant.ask().headers["location"]
    assert console.post(page, data={"decision": "allow"}).status_code == 403
    assert console.get(page[:-8]).status_code == 400


@pytest.mark.parametrize("back", ["javascript:alert(1)", "http://other.example/back", "https://a.example/#b"])
def test_a_redirect_that_would_give_the_code_away_is_not_registered(server, back):
    assert register(server, back).json()["error"] == "invalid_redirect_uri"


@pytest.mark.parametrize(
    ("back", "place"),
    [("https://chat.example/back", "chat.example"), ("httpapp://chat.example/back", "the app httpapp")],
)
def test_the_consent_page_says_where_access_goes(replicas, console, back, place):
    page = console.get(Assistant(replicas, console, back=back).ask().headers["location"])
    assert f"Access goes to <strong>{place}</strong>" in page.text


def test_an_access_token_neither_approves_nor_signs_in(assistant, server, odoo19):
    token, name = assistant.connect()["access_token"], rig.unique("Unapproved")
    path = f"/approvals/{rig.propose(server, token, name)}"
    form = {"decision": "approve", "csrf": hashlib.sha256(f"csrf {token}".encode()).hexdigest()}
    for headers in ({"Authorization": f"Bearer {token}"}, {"Cookie": f"odoogate={token}"}):
        assert rig.HTTP.post(server.url + path, data=form, headers=headers).status_code == 401
    with Console(base_url=server.url, trust_env=False, timeout=120) as visitor:
        assert visitor.submit("/sign-in", login="team-eve", key=token).status_code == 400
    assert not odoo19.rows("res.partner", [("name", "=", name)], ["name"])


def test_a_clients_secret_is_demanded_and_nothing_of_it_is_stored_or_logged(replicas, console, store_url):
    assistant = Assistant(replicas, console, method="client_secret_post")
    code = assistant.consent()["code"]
    assert assistant.redeem(code, client_secret="wrong").status_code == 401
    tokens = assistant.redeem(code).json()
    kept = rig.stored(replicas[0].home, store_url) + "".join(each.log.read_text() for each in replicas)
    assert assistant.own["client_id"] in kept
    given = (code, assistant.own["client_secret"], tokens["access_token"], tokens["refresh_token"])
    assert not [secret for secret in given if secret in kept]


async def test_tokens_expire_and_are_swept_away(odoo19, keys, home, monkeypatch):
    async with open_team(rig.settings_of(odoo19.running, home)) as team:
        person = await team.enrol("team-eve", keys["team-eve"], "cli")
        given, now = {kind: await team.tokens.issue(person, kind) for kind in Kind}, time.time()
        for hours, left in [
            (0.5, "gateway access refresh session"),
            (13, "gateway refresh"),
            (721, "gateway"),
        ]:
            monkeypatch.setattr(time, "time", lambda later=now + hours * 3600: later)
            assert [kind for kind in Kind if await team.tokens.holder(given[kind], kind)] == left.split()
        await team.tidy()
    stored = rig.stored(home)
    assert [kind for kind in Kind if hashlib.sha256(given[kind].encode()).hexdigest() in stored] == [
        "gateway"
    ]


def test_a_person_who_is_sent_by_an_unknown_assistant_gets_a_page(server):
    address = f"{server.url}/authorize?client_id=gone&response_type=code&code_challenge=x&redirect_uri={BACK}"
    shown, told = (rig.HTTP.get(address, headers={"Accept": kind}) for kind in ("text/html", "*/*"))
    assert (shown.status_code, told.json()["error"]) == (400, "invalid_request")
    assert "add it again" in shown.text
