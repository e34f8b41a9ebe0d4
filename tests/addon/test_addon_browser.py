"""The assistant in Odoo's own web client. With SCREENSHOTS=DIR, each step leaves a picture there."""

import os
import re
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from addon_desk import KEY
from playwright.async_api import expect
from support.browser import browser

pytestmark = pytest.mark.on("19-jsonrpc")
expect.set_options(timeout=120_000)
COMPOSER = ".o-mail-ChatWindow .o-mail-Composer-input"
SCREEN = {"width": 1280, "height": 800}
MANAGER = {"login": "assistant-manager", "password": "a-long-password"}


@pytest.fixture(scope="module")
async def chromium():
    async with browser() as started:
        yield started


@pytest.fixture
async def visit(chromium, odoo):
    """Signs someone in, in a browser of their own. An error in the web client's script fails the test."""
    errors = []
    async with AsyncExitStack() as stack:

        async def sign_in(login, path, password=None):
            options = {"base_url": odoo.running.url, "viewport": SCREEN}
            context = await stack.enter_async_context(await chromium.new_context(**options))
            context.set_default_timeout(180_000)
            secret = password or odoo.running.accounts[login].password
            params = {"db": odoo.running.database, "login": login, "password": secret}
            await context.request.post("/web/session/authenticate", data={"params": params})
            page = await context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            await page.goto(path)
            return page

        yield sign_in
    assert not errors


@pytest.fixture
def manager(odoo):
    """Manages the assistant, and has no right to any app."""
    if not odoo.call("res.users", "search", [("login", "=", MANAGER["login"])]):
        _, group = odoo.call("ir.model.data", "check_object_reference", "odoogate_assistant", "group_manager")
        odoo.call("res.users", "create", {**MANAGER, "name": "Mana Gerber", "group_ids": [(6, 0, [group])]})
    return MANAGER


async def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        await page.screenshot(path=Path(folder) / f"{name}.png", animations="disabled")


async def open_chat(page):
    await page.get_by_role("button", name="Ask the assistant").click()
    await expect(page.locator(COMPOSER)).to_be_visible()


async def ask(page, question, answer):
    """Gives the message that holds `answer` and comes after this question, as soon as the bus brings it."""
    async with page.expect_response("**/mail/message/post"):
        await page.locator(COMPOSER).fill(question)
        # The button is enabled once Odoo has drawn the text. Enter could come sooner, and leave it there.
        await page.locator(".o-mail-ChatWindow").get_by_role("button", name="Send", exact=True).click()
    last = page.locator(".o-mail-ChatWindow .o-mail-Message").last.locator(".o_odoogate_answer")
    await expect(last).to_contain_text(answer)
    await expect(page.locator(COMPOSER)).to_have_value("")
    return last


async def test_a_manager_exposes_sales_and_two_people_get_their_own_answers(desk, odoo, visit, manager):
    settings = await visit(manager["login"], "/odoo/assistant-exposure", manager["password"])
    await settings.get_by_role("button", name="Add a line").click()
    await settings.locator("[name=model_id] input").fill("sale.order")
    await settings.get_by_role("option", name="Sales Order", exact=True).click()
    await settings.locator("[name=row_limit] input").fill("5")
    await picture(settings, "exposure")
    await settings.get_by_role("button", name="What Would Leave").click()
    await settings.locator(".o_group_header", has_text="sale.order").click()
    await expect(settings.get_by_role("cell", name="amount_total", exact=True)).to_be_visible()
    await expect(settings.get_by_role("cell", name="access_token", exact=True)).to_have_count(0)
    await picture(settings, "what-would-leave")

    quotations = [("state", "in", ["draft", "sent"])]
    counts = {
        user: odoo.call("sale.order", "search_count", quotations, user=user) for user in ("admin", "seller")
    }
    assert counts["admin"] > counts["seller"] > 0
    for user, count in counts.items():
        page = await visit(user, "/odoo/sales")
        await open_chat(page)
        await ask(page, "How many quotations?", f"there are {count} ")
        await picture(page, f"answer-{user}")

    await ask(page, "How many employees?", "NOT_EXPOSED: hr.employee is not exposed")
    await picture(page, "refused")
    await settings.goto("/odoo/assistant-calls")
    refusal = settings.locator(".o_data_row").first
    await expect(refusal).to_contain_text(re.compile("Sela Marwick.*hr.employee.*NOT_EXPOSED"))
    await picture(settings, "audit-list")
    for view, shown in (("pivot", ".o_pivot td"), ("graph", ".o_graph_renderer canvas")):
        await settings.locator(f".o_switch_view.o_{view}").click()
        await expect(settings.locator(shown).first).to_be_visible()
        await picture(settings, f"audit-{view}")


async def test_a_table_links_to_its_records_and_the_chat_knows_the_open_one(desk, odoo, visit):
    desk.expose('extends = "standard"')
    page = await visit("seller", "/odoo/assistant")
    await open_chat(page)
    answer = await ask(page, "list sales orders", "match")
    await expect(answer.locator("th", has_text="Customer")).to_have_count(1)
    await expect(page.locator(".o-mail-ChatWindow .fa-phone")).to_have_count(0)
    await picture(page, "table")
    link = answer.locator("a[data-oe-model='sale.order']").first
    order = int(await link.get_attribute("data-oe-id"))
    (row,) = odoo.rows("sale.order", [("id", "=", order)], ["name"], user="seller")
    await link.click()
    await expect(page.locator(".o_form_view h1")).to_contain_text(row["name"])
    await open_chat(page)
    await expect(page.locator(".o-mail-ChatWindow")).to_contain_text(f"is looking at {row['name']}")
    await ask(page, "summarise this", f"sale.order #{order} has")
    await picture(page, "about-a-record")
    await page.goto(f"/odoo/action-mail.action_discuss?active_id=discuss.channel_{desk.chat('seller')}")
    await expect(page.locator(".o_odoogate_answer").last).to_be_visible()
    await page.set_viewport_size(SCREEN | {"width": 900})  # narrower than the table of orders
    await expect(page.locator(".o-mail-DiscussContent .o-mail-Composer")).to_be_in_viewport(ratio=0.99)
    await picture(page, "discuss")
    await page.set_viewport_size(SCREEN)
    await page.goto("/odoo/assistant")
    await page.get_by_role("cell", name="list sales orders").first.click()
    kept = page.locator(".o_form_view").get_by_role("link", name=f"#{order}", exact=True)
    await expect(kept).to_be_visible()
    await picture(page, "question")
    await page.goto(await kept.get_attribute("href"))
    await expect(page.locator(".o_form_view h1")).to_contain_text(row["name"])


async def test_an_administrator_sets_the_key_and_moves_the_exposure_as_a_file(desk, odoo, visit, tmp_path):
    page = await visit("admin", "/odoo/assistant-exposure")
    await page.get_by_role("button", name="Load Standard Preset").click()
    await expect(page.get_by_role("cell", name="crm.lead", exact=True)).to_be_visible()
    await picture(page, "standard")
    await page.get_by_role("button", name="Import or Export").click()
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Download").click()
    assert '[models."crm.lead"]' in (await (await download.value).path()).read_text()
    (file := tmp_path / "policy.toml").write_text('[models."res.country"]\naccess = "names"')
    await page.locator(".modal input[type=file]").set_input_files(file)
    await expect(page.locator(".modal textarea").first).to_have_value(file.read_text())
    await picture(page, "import")
    await page.get_by_role("button", name="Import", exact=True).click()
    await expect(page.locator(".o_data_row")).to_have_text([re.compile("res.country")])

    async def open_provider():
        await page.get_by_role("button", name="Configuration").click()
        await page.get_by_role("menuitem", name="Provider").click()

    await open_provider()
    await page.locator(".modal [name=provider] input").click()
    await page.locator(".o_select_menu_item", has_text="anthropic").click()
    await expect(page.locator(".modal [name=url] input")).to_have_value("https://api.anthropic.com")
    await page.locator(".modal [name=key] input").fill(KEY)
    await page.get_by_role("button", name="Save", exact=True).click()
    await expect(page.locator(".modal")).to_have_count(0)
    await open_provider()
    await expect(page.get_by_text("A key is stored for this address")).to_be_visible()
    await expect(page.locator(".modal [name=key] input")).to_have_value("")
    await picture(page, "provider")
