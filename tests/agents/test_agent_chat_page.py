"""The console's chat, in a real browser, with a scripted model behind the OpenAI wire."""

import base64
import os
import re
import secrets
import sqlite3
import threading
from contextlib import closing

import pytest
from playwright.async_api import expect
from support.browser import browser
from support.server import Server
from support.vendor import Reply, call

from odoogate.evals.task import HERE
from odoogate.sandbox.process import poll

pytestmark = pytest.mark.on("19-json2")
RECEIPT = (HERE / "receipt.png").read_bytes()
DROP = """([name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
expect.set_options(timeout=60_000)


@pytest.fixture
def server(odoo, home, vendor):
    variables = {"ODOOGATE_POLICY": "bookkeeper", "OPENAI_BASE_URL": vendor.url, "OPENAI_API_KEY": "sk-test"}
    return Server(odoo.running, home, "--allow-write", "--provider", "openai", **variables)


@pytest.fixture
async def page():
    async with browser() as chromium:
        opened = await chromium.new_page(viewport={"width": 1100, "height": 900})
        opened.set_default_timeout(60_000)
        opened.asked = []
        opened.on("request", lambda request: opened.asked.append(request.url))
        yield opened


async def open_chat(page, server, login="bookkeeper"):
    await page.goto(f"{server.url}/chat")
    await page.get_by_label("Odoo login").fill(login)
    await page.get_by_label("API key").fill(server.running.accounts[login].key)
    await page.keyboard.press("Enter")
    await page.wait_for_url(f"{server.url}/chat")


async def say(page, words):
    await expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")
    await page.get_by_label("Your message").fill(words)
    await page.keyboard.press("Enter")


async def look(page, name):
    """SCREENSHOTS=FOLDER keeps what the page looked like."""
    if folder := os.environ.get("SCREENSHOTS"):
        await page.screenshot(path=f"{folder}/{name}.png", full_page=True)


async def test_a_receipt_becomes_a_posted_bill_across_a_restart(odoo, server, vendor, page):
    ref = f"TT-{secrets.token_hex(3)}"
    line = {"name": "Oak boards", "quantity": 4, "price_unit": 33, "tax_ids": []}
    values = {
        "move_type": "in_invoice",
        "partner_id": "Tamarack Timber LLC",
        "ref": ref,
        "invoice_date": "2026-03-02",
    }
    steps = [
        {
            "model": "account.move",
            "method": "create",
            "values": {**values, "invoice_line_ids": [line]},
            "expected_total": 132,
        },
        {"model": "account.move", "method": "attach", "ids": ["$1"], "kwargs": {"filename": "receipt.png"}},
    ]

    def bill():
        (row,) = odoo.rows("account.move", [("ref", "=", ref)], ["state", "message_main_attachment_id"])
        return row

    with server:
        await open_chat(page, server)
        await page.get_by_label("Role").select_option("bookkeeper")
        await page.evaluate(DROP, ["receipt.png", base64.b64encode(RECEIPT).decode()])
        vendor.will(
            call("odoo_batch_execute", operations=steps), Reply("The bill is drafted, with its receipt.")
        )
        await say(page, "Please book this receipt.")
        await expect(page.locator(".answer")).to_have_text("The bill is drafted, with its receipt.")
        await expect(page.locator(".plan")).to_contain_text("checksum verified")
        assert base64.b64encode(RECEIPT).decode() in vendor.heard

        vendor.will(
            call("odoo_execute_method", model="account.move", method="action_post", ids=[bill()["id"]])
        )
        await say(page, "Post it.")
        await expect(page.get_by_role("button", name="Approve")).to_be_visible()
        await look(page, "chat-waiting")
    assert bill()["state"] == "draft"

    vendor.will(Reply("It is posted."))
    with server:
        await page.reload()
        await page.get_by_role("button", name="Approve").click()
        await expect(page.locator(".answer").last).to_have_text("It is posted.")
        await expect(page.locator(".plan .badge")).to_have_text(["done", "done"])
        await look(page, "chat-done")
    assert "Please book this receipt." in vendor.heard
    assert (bill()["state"], bill()["message_main_attachment_id"][1]) == ("posted", "receipt.png")
    odoo.call("account.move", "button_draft", [bill()["id"]])
    odoo.call("account.move", "unlink", [bill()["id"]])


async def test_answers_stream_with_tables_charts_and_links_and_stay_text(odoo, server, vendor, page):
    hostile = f"**Done** ![x]({vendor.url}/a.png) [y]({vendor.url}) <img src={vendor.url}/b onerror=alert(1)>"
    grouped = {"group_by": ["date_order:month"], "measures": ["amount_total:sum"], "company": "1"}
    vendor.will(
        call("odoo_aggregate", model="sale.order", **grouped),
        call("odoo_search_read", model="res.partner", domain=[["name", "=", "Hoshizora Kagu KK"]]),
        Reply(hostile, wait=(held := threading.Event())),
    )
    with server:
        await open_chat(page, server, "admin")
        await say(page, "Sales by month? <b>now</b>")
        await expect(page.locator(".writing")).to_contain_text("**Done** ![x]")
        held.set()
        await expect(page.locator(".answer strong")).to_have_text("Done")
        await expect(page.locator("aside")).to_contain_text("Sales by month? <b>now</b>")
        await expect(page.locator("#items").locator("img, script, b, .answer a")).to_have_count(0)
        await expect(page.locator("figcaption")).to_contain_text(["amount_total:sum JPY"])
        contact = odoo.id_of("res.partner", "Hoshizora Kagu KK")
        await expect(page.locator("td a")).to_have_attribute(
            "href", re.compile(f"model=res.partner&id={contact}&")
        )
        await look(page, "chat-tables")
        await page.set_viewport_size({"width": 390, "height": 800})
        await look(page, "chat-phone")
        assert await page.evaluate("document.documentElement.scrollWidth") == 390
    assert all(url.startswith(server.url) for url in page.asked)


def sql(server, statement):
    with closing(sqlite3.connect(server.home / "odoogate.sqlite3")) as store, store:
        return store.execute(statement).fetchall()


def posting(odoo):
    line = {"name": "Nails", "price_unit": 5, "tax_ids": []}
    values = {"move_type": "in_invoice", "invoice_date": "2026-03-02", "invoice_line_ids": [(0, 0, line)]}
    vendor = odoo.call("res.partner", "create", {"name": f"Nailer {secrets.token_hex(3)}"})
    bill = odoo.call("account.move", "create", {**values, "partner_id": vendor})
    return bill, call("odoo_execute_method", model="account.move", method="action_post", ids=[bill])


async def test_two_tabs_and_a_server_that_is_killed_in_a_turn(odoo, server, vendor, page):
    (bill, post), held = posting(odoo), threading.Event()
    vendor.will(post, call("odoo_read_resource", uri="odoo://templates"), Reply("Well now", wait=held))
    with server:
        await open_chat(page, server)
        await page.get_by_label("Role").select_option("bookkeeper")
        await say(page, "Post it.")
        await expect(page.locator("aside")).to_contain_text("Post it.")
        with server.sign_in("bookkeeper") as other:
            path, fields = page.url.removeprefix(server.url), {"question": "Meanwhile, the guide"}
            fields["csrf"] = re.search(r'name="csrf" value="(\w+)"', other.get(path).text)[1]
            with other.stream("POST", path, data=fields, headers={"Accept": "application/x-ndjson"}) as turn:
                next(line for line in turn.iter_lines() if "Well" in line)
        await page.get_by_role("button", name="Reject").click()
        await expect(page.locator(".plan .badge")).to_have_text("rejected")
        await expect(page.locator("#items")).to_contain_text("still being answered")
        await expect(page.locator(".bad")).to_have_count(0)
        server.process.kill()
    held.set()
    sql(server, "update conversations set busy_until = 1")  # half a minute later
    vendor.will(Reply("Back."))
    with server:
        await page.reload()
        await expect(page.locator(".bad")).to_contain_text("The server stopped during this turn")
        await say(page, "Still there?")
        await expect(page.locator(".answer")).to_have_text("Back.")
    assert all(words in vendor.heard for words in ("Meanwhile", "odoo://find-model/", "a person rejected it"))
    odoo.call("account.move", "unlink", [bill])


def test_an_expired_plan_cannot_be_approved_and_a_revoked_person_leaves_no_chat(odoo, server, vendor):
    bill, post = posting(odoo)
    vendor.will(post, Reply("Too late."))
    server.environment["ODOOGATE_PLAN_LIFETIME"] = "1"
    with server, server.sign_in("bookkeeper") as own, server.sign_in("admin") as other:
        asked = own.submit("/chat", question="Post it", role="bookkeeper", files={"file": ("a.txt", b"a")})
        path = asked.headers["location"].removesuffix("#end")
        poll(lambda: "go on" in own.get(path).text, 60)
        assert 'value="approve"' not in own.get(path).text
        own.submit(path, action="resume")
        assert "nobody approved it in time" in vendor.heard
        assert "Not attached: a.txt" in own.get(path).text

        other.submit("/chat", question="Mine", files={"file": ("b.txt", b"b")})
        assert server.run("user", "revoke", "bookkeeper").returncode == 0
    assert sql(server, "select title, name from conversations, uploads") == [("Mine", "b.txt")]
    odoo.call("account.move", "unlink", [bill])


def test_without_script_a_chat_is_private_bounded_and_can_be_deleted(server, vendor):
    vendor.will(Reply("I have attached it."))
    with server, server.sign_in("bookkeeper") as own, server.sign_in("admin") as manager:
        full = {"file": ("big.pdf", b"%PDF-".ljust(25 * 2**20))}
        asked = own.submit("/chat", question="Attach it", role="bookkeeper", files=full)
        path = asked.headers["location"].removesuffix("#end")
        assert "changed and attached nothing" in own.get(path).text
        assert manager.get(path).status_code == 404
        assert manager.submit(path, shown_on="/chat", action="delete").status_code == 404
        assert "Attach it" not in manager.get("/chat").text

        over = {"file": ("big.pdf", b"%PDF-".ljust(25 * 2**20 + 1))}
        assert own.submit(path, question="And this", files=over).status_code == 413
        assert own.submit(path, question="And this", files={"file": ("a.zip", b"PK\0")}).status_code == 400
        assert own.submit(path, question="x" * 20_001).status_code == 413
        assert own.post(path, data={"question": "No token"}).status_code == 403
        assert len(vendor.requests) == 1

        own.submit(path, action="delete")
        assert own.get(path).status_code == 404
