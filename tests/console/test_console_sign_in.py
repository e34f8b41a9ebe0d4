import secrets
from itertools import count

import pytest
from console_office import MARKUP, hidden, words
from support.server import Console, Server

pytestmark = pytest.mark.on("19-json2")
both = pytest.mark.on("19-json2", "14")
PAGES = ["/", "/approvals/abc", "/approvals/abc/files/1", "/exposure", "/audit", "/audit.csv", "/connections"]
_VISITORS = count(1)


def visitor(server, **headers):
    """Each has an address of their own, as a proxy would tell it, so that attempts are counted apart."""
    headers = {"X-Forwarded-For": f"127.0.1.{next(_VISITORS)}", **headers}
    return Console(base_url=server.url, trust_env=False, timeout=120, headers=headers)


def attempt(console, login, key, path="/sign-in"):
    return console.submit(path, login=login, key=key)


@both
def test_only_an_internal_users_own_key_signs_in(office):
    login, key = office.login("reader")
    refused = [
        (login, office.password, 400),
        (login, office.token("reader"), 400),
        (login, secrets.token_hex(20), 401),
        ("admin", key, 401),
        (*office.login("portal"), 401),
    ]
    with visitor(office.server) as console:
        for who, secret, status in refused:
            reply = attempt(console, who, secret)
            assert (reply.status_code, console.get("/").status_code) == (status, 303), words(reply)
            assert f'value="{who}"' in reply.text
            assert secret not in reply.text
        assert attempt(console, login, key).status_code == 303
        assert "Console reader" in words(console.get("/"))


def test_no_page_opens_without_a_session_or_with_a_token(office):
    token = office.token("admin")
    for headers in ({}, {"Authorization": f"Bearer {token}"}, {"Cookie": f"odoogate={token}"}):
        with visitor(office.server, **headers) as console:
            for path in PAGES:
                assert console.get(path).headers["location"].startswith("/sign-in?next=")


def test_five_failures_stop_a_login_and_twenty_an_address(office):
    with visitor(office.server) as console, visitor(office.server) as another:
        assert {attempt(console, "console-reader", "wrong").status_code for _ in range(5)} == {400}
        assert attempt(console, *office.login("reader")).status_code == 429
        assert {attempt(console, f"nobody{n}", "wrong").status_code for n in range(15)} == {400}
        assert attempt(console, *office.login("asker")).status_code == 429
        assert attempt(another, *office.login("reader")).status_code == 303


def test_signing_in_leads_on_only_within_the_console(office):
    elsewhere = ["//other.example", "https://other.example", "/%5Cother.example", "/%09/other.example"]
    with visitor(office.server) as console:
        there = console.get("/audit?tool=token").headers["location"]
        assert attempt(console, *office.login("reader"), there).headers["location"] == "/audit?tool=token"
        for onward in elsewhere:
            reply = attempt(console, *office.login("reader"), f"/sign-in?next={onward}")
            assert reply.headers["location"] == "/"


@pytest.mark.parametrize("path", ["/sign-out", "/sign-in"])
def test_signing_out_or_in_again_ends_the_session_on_the_server(office, path):
    login, key = office.login("reader")
    with office.server.sign_in(login, key) as console:
        cookie = f"odoogate={console.cookies['odoogate']}"
        with visitor(office.server, Cookie=cookie) as copy:
            assert copy.get("/").status_code == 200
            assert console.submit(path, shown_on="/", login=login, key=key).status_code == 303
            assert copy.get("/").status_code == 303


def test_every_form_needs_its_own_sessions_token_and_origin(office):
    admin = office["admin"]
    paths = ["/sign-in", "/sign-out", "/approvals/abc", "/audit", "/connections", "/connections/files"]
    own, others = hidden(admin.get("/")), hidden(office["reader"].get("/"))
    for path in [*paths, "/exposure", "/exposure/office", "/exposure/office/res.partner"]:
        assert [admin.post(path, data=form).status_code for form in ({}, others)] == [403, 403], path
        assert admin.post(path, data=own, headers={"Origin": "https://other.example"}).status_code == 403


def test_every_reply_forbids_script_frames_and_caching(office):
    for path in [*PAGES, "/sign-in", "/no-such-page"]:
        headers = office["admin"].get(path).headers
        policy = set(headers["content-security-policy"].split("; "))
        assert {"default-src 'none'", "frame-ancestors 'none'", "form-action 'self'"} <= policy
        assert "unsafe" not in str(policy)
        assert (headers["cache-control"], headers["x-content-type-options"]) == ("no-store", "nosniff")


def test_a_refused_login_comes_back_as_text(office):
    with visitor(office.server) as console:
        reply = attempt(console, f'"{MARKUP}', "wrong")
    assert "planted" in reply.text
    assert "<b id" not in reply.text


@pytest.fixture(scope="module")
def public(sandboxes, tmp_path_factory):
    """Behind a TLS proxy, with a fixed policy, on an Odoo that locks addresses out."""
    running, home = sandboxes("14")[1], tmp_path_factory.mktemp("public") / "home"
    settings = {"ODOOGATE_PUBLIC_URL": "https://gate.example", "ODOOGATE_POLICY": "sales"}
    with Server(running, home, **settings) as server, visitor(server, Host="gate.example") as console:
        # This client keeps a secure cookie from plain HTTP, which is what a proxy speaks.
        form = console.get("/sign-in")
        console.headers["Cookie"] = form.headers["set-cookie"].partition(";")[0]
        reply = attempt(console, "admin", running.accounts["admin"].key)
        console.headers["Cookie"] = reply.headers["set-cookie"].partition(";")[0]
        yield server, console, reply


@pytest.mark.odoo
def test_under_https_the_cookie_is_secure_and_for_this_host_alone(public):
    _, console, reply = public
    cookie, *attributes = reply.headers["set-cookie"].split("; ")
    assert cookie.startswith("__Host-odoogate=")
    assert set(attributes) == {"HttpOnly", "Path=/", "SameSite=lax", "Secure"}
    assert "max-age" in reply.headers["strict-transport-security"]
    assert console.get("/").status_code == 200
    assert console.get("/", headers={"Cookie": cookie.removeprefix("__Host-")}).status_code == 303


@pytest.mark.odoo
def test_a_fixed_policy_makes_exposure_read_only(public):
    _, console, _ = public
    assert "read-only" in words(console.get("/exposure"))
    assert "sale.order" in words(console.get("/exposure/current"))
    assert 'name="field"' not in console.get("/exposure/current/sale.order").text
    assert console.submit("/exposure", action="default", policy="standard", version="0").status_code == 403
    assert console.submit("/exposure/current", action="text", text="").status_code == 403
    assert console.submit("/exposure/current/sale.order", field="name").status_code == 403


@pytest.mark.odoo
def test_before_odoo_19_eight_failures_from_anywhere_stop_sign_ins(public):
    statuses = []
    for number in range(9):
        with visitor(public[0], Cookie="__Host-odoogate=unknown") as console:
            statuses.append(attempt(console, f"nobody{number}", "wrong").status_code)
    assert statuses == [400] * 8 + [429]
