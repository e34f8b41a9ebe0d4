import asyncio
import sys
from datetime import timedelta
from unittest.mock import patch

from freezegun import freeze_time
from lxml import html
from odoo import Command, fields
from odoo.exceptions import AccessError, UserError
from odoo.tests import new_test_user, tagged
from odoo.tools import mute_logger

from ..gateway import turn
from ..models import odoogate_question
from .common import CONTACTS, AssistantCase

FIND = "find contacts named Zephyr"
SEARCH = ("odoo_search_read", {"model": "res.partner", "domain": [["name", "like", "Zephyr"]]})


@tagged("post_install", "-at_install")
class TestWhoAsks(AssistantCase):
    def test_the_request_only_queues_and_triggers(self):
        question = self.post(self.ann, FIND)
        self.assertEqual((question.state, question.user_id, question.text), ("waiting", self.ann, FIND))
        self.assertTrue(self.env["ir.cron.trigger"].search([("cron_id", "=", self.questions._job().id)]))
        self.assertFalse(self.said(self.chat(self.ann)))

    def test_one_run_as_the_superuser_answers_each_with_their_own_rights(self):
        self.assertTrue(self.questions.env.su)
        bobs, anns = self.post(self.bob, FIND), self.post(self.ann, FIND)
        self.run_job()
        self.assertIn("Zephyr Closed 1", self.text(bobs))
        self.assertIn("Zephyr Open", self.text(anns))
        self.assertNotIn("Closed", self.text(anns))
        (message,) = self.said(self.chat(self.ann))
        self.assertIn("Zephyr Open", message.body)
        self.assertNotIn("Closed", message.body)

    def test_companies_language_and_time_zone_are_the_askers(self):
        self.env["res.lang"]._activate_lang("fr_FR")
        self.ann.lang = "fr_FR"
        other = self.env["res.company"].create({"name": "Zephyr Holding"})
        self.env["res.partner"].create({"name": "Zephyr Abroad", "company_id": other.id})
        with self.model_that(("odoo_server_info", {}), SEARCH, "Voilà.") as sent:
            self.ask(self.ann, "Qui suis-je ?")
        self.assertRegex(sent[-1], r"fr_FR.*Pacific/Auckland.*Zephyr Open")
        self.assertNotIn("Zephyr Abroad", sent[-1])
        self.ann.company_ids |= other
        self.assertIn("Zephyr Abroad", self.text(self.ask(self.ann, FIND)))

    def test_the_job_offers_no_write_and_refuses_one_whatever_was_imported(self):
        self.exposure._import(CONTACTS + 'write = "auto"\nwritable = ["city"]')
        write = {
            "model": "res.partner",
            "method": "write",
            "ids": self.open.ids,
            "values": {"city": "Written"},
        }
        with self.model_that(("odoo_execute_method", write), "Done."):
            question = self.ask(self.env.ref("base.user_admin"), "Change it")
        self.assertEqual(question.call_ids.outcome, "NOT_EXPOSED")
        self.assertIn("NOT_EXPOSED", self.text(question))
        self.assertFalse(self.open.city)

    def test_a_forged_author_changes_nothing(self):
        question = self.post(self.ann, FIND, author_id=self.bob.partner_id.id)
        self.run_job()
        self.assertEqual(question.user_id, self.ann)
        self.assertNotIn("Closed", self.text(question))
        for intruder in (self.admin, self.env.user):
            self.assertFalse(self.post(intruder, FIND, self.chat(self.bob), author_id=self.bob.partner_id.id))

    def test_it_is_silent_where_others_read_along(self):
        channels = self.env["discuss.channel"].with_user(self.bob)
        for kind, others in (("channel", []), ("group", []), ("group", self.ann.partner_id.ids)):
            members = [Command.link(id_) for id_ in (self.assistant.id, *others)]
            channel = channels.create(
                {"name": "Shared", "channel_type": kind, "channel_partner_ids": members}
            )
            self.assertFalse(self.post(self.bob, FIND, channel, partner_ids=self.assistant.ids))
        self.assertFalse(self.post(self.bob, FIND, channels._get_or_create_chat(self.ann.partner_id.ids)))

    def test_a_chat_that_gained_a_reader_meanwhile_gets_no_answer(self):
        chat, question = self.chat(self.bob), self.post(self.bob, FIND)
        guest = self.env["mail.guest"].create({"name": "Guest"})
        self.env.flush_all()
        self.env.cr.execute(
            "INSERT INTO discuss_channel_member (channel_id, guest_id, new_message_separator) "
            "VALUES (%s, %s, 0)",
            [chat.id, guest.id],
        )
        self.run_job()
        self.assertEqual(question.state, "done")
        self.assertFalse(self.said(chat))
        self.assertEqual(len(self.said(self.chat(self.bob))), 1)

    def test_portal_and_public_users_and_shared_contacts_cannot_use_it(self):
        twin = new_test_user(self.env, "odoogate-twin", partner_id=self.bob.partner_id.id)
        for user in (self.portal, self.env.ref("base.public_user"), twin):
            with self.assertRaises(AccessError):
                self.chat(user)
            chat = self.env["discuss.channel"].with_user(user).sudo()
            if not user._is_public():
                self.assertFalse(self.post(user, FIND, chat._get_or_create_chat(self.assistant.ids)))

    def test_nobody_becomes_the_assistants_contact_which_is_in_every_chat(self):
        keeper = new_test_user(self.env, "odoogate-keeper", "base.group_user,base.group_partner_manager")
        assistant, own = self.assistant.with_user(keeper), keeper.partner_id
        assistant.email = own.email
        merge = self.env["base.partner.merge.automatic.wizard"].with_user(keeper)._merge
        for attempt in (
            lambda: merge([assistant.id, own.id], own),
            lambda: merge([assistant.id, own.id], assistant),
            lambda: new_test_user(self.env, "odoogate-guest", "base.group_portal", partner_id=assistant.id),
            lambda: self.portal.write({"partner_id": assistant.id}),
            assistant.unlink,
        ):
            with self.assertRaisesRegex(UserError, "The assistant's contact"), self.env.cr.savepoint():
                attempt()
        merge([each.id for each in self.closed])
        self.assertEqual(sum(len(each.exists()) for each in self.closed), 1)

    def test_a_rule_that_another_worker_changed_during_the_run_holds_for_the_next_question(self):
        async def change_the_rule():
            self.env.cr.execute(
                "UPDATE ir_rule SET domain_force = %s WHERE id = %s", ["[(0, '=', 1)]", self.rule.id]
            )
            self.registry.check_signaling.side_effect = lambda: self.registry.clear_cache() or self.registry
            return "Three."

        with self.model_that(SEARCH, change_the_rule, SEARCH, "None."):
            questions = self.post(self.bob, "Who?") | self.post(self.bob, "And now?")
            self.run_job()
        self.assertEqual(questions.call_ids.sorted("id").mapped("row_count"), [3, 0])

    def test_nothing_is_read_for_someone_archived_meanwhile(self):
        question = self.post(self.bob, FIND)
        self.bob.active = False
        self.run_job()
        self.assertEqual((question.state, len(question.call_ids)), ("failed", 0))


@tagged("post_install", "-at_install")
class TestAnswers(AssistantCase):
    def test_rows_and_related_records_are_links(self):
        self.exposure._import(CONTACTS + '[models."res.country"]\naccess = "names"')
        self.open.country_id = country = self.env.ref("base.nz")
        with self.model_that((SEARCH[0], {**SEARCH[1], "fields": ["country_id"]}), "One."):
            self.ask(self.ann, "Where?")
        body = html.fromstring(self.said(self.chat(self.ann)).body)
        self.assertEqual(body.xpath("//th/text()"), ["ID", "Country"])
        links = [(a.get("data-oe-model"), int(a.get("data-oe-id"))) for a in body.xpath("//td/a")]
        self.assertEqual(links, [("res.partner", self.open.id), ("res.country", country.id)])

    def test_neither_the_model_nor_a_record_can_make_html_an_image_or_a_link(self):
        markup = '<img src="//x.example/a"> <a href="//x.example">a</a> ![b](//x.example/b) [c](//x.example)'
        self.open.function = markup
        with self.model_that((SEARCH[0], {**SEARCH[1], "fields": ["function"]}), f"**Bold** {markup}"):
            self.ask(self.ann, "Show it")
        body = html.fromstring(self.said(self.chat(self.ann)).body)
        self.assertEqual(body.xpath("//@src | //@href"), [f"/odoo/m-res.partner/{self.open.id}"])
        self.assertEqual(body.xpath("//strong/text()"), ["Bold"])
        self.assertEqual(body.text_content().count(markup), 2)

    def test_neither_a_record_nor_the_model_can_fold_a_result_away(self):
        self.open.function = "Buyer\n> 5 years\n--\nretired"
        with self.model_that((SEARCH[0], {**SEARCH[1], "fields": ["function"]}), "--\\\nOne."):
            self.ask(self.ann, "Show it")
        body = html.fromstring(self.said(self.chat(self.ann)).body)
        unfolded = "//td[not(ancestor-or-self::*[@data-o-mail-quote])]/text()"
        self.assertEqual(body.xpath(unfolded), ["Buyer > 5 years -- retired"])

    def test_it_knows_the_open_record_if_the_asker_may_read_it(self):
        chat = self.chat(self.ann)
        for record, expected in ((self.open, "Zephyr Open"), (self.closed[0], "no record is open")):
            chat.odoogate_open_chat("res.partner", record.id)
            question = self.post(self.ann, "summarise this", chat)
            self.run_job()
            self.assertIn(expected, self.text(question))
        self.assertNotIn("Closed", "".join(self.said(chat).mapped("body")))

    def test_a_record_that_cannot_be_asked_about_still_opens_the_chat(self):
        chat = self.chat(self.ann)
        for model, id_ in (
            ("ir.config_parameter", 1),
            ("mail.thread", 1),
            ("no.model", 1),
            ("res.partner", "x"),
        ):
            self.assertEqual(chat.odoogate_open_chat(model, id_), chat.id)
            self.assertFalse(chat.sudo().odoogate_about)

    def test_it_remembers_the_askers_last_turns_until_the_exposure_changes(self):
        with self.model_that(SEARCH, "Three.", "Hello.", "Yes.", "No.") as sent:
            self.ask(self.bob, "Who?")
            self.ask(self.ann, "Hello")
            self.ask(self.bob, "Really?")
            self.exposure._import("")
            self.ask(self.bob, "And now?")
        self.assertEqual(["Zephyr Closed" in each for each in sent[2:]], [False, True, False])


@tagged("post_install", "-at_install")
class TestFailures(AssistantCase):
    def assert_failed(self, question, words):
        self.assertEqual(question.state, "failed")
        (message,) = self.said(self.chat(question.user_id))
        self.assertIn(words, message.body)

    def test_a_providers_failure_is_a_plain_message_and_the_calls_before_it_are_kept(self):
        async def fail():
            raise RuntimeError("the vendor's own words")

        with self.model_that(SEARCH, fail):
            question = self.ask(self.ann, "Who?")
        self.assert_failed(question, "The provider could not be reached")
        self.assertNotIn("vendor", question.answer)
        self.assertEqual(question.call_ids.record_ids, str(self.open.id))

    def test_a_turn_ends_on_time_and_the_next_question_is_answered(self):
        self.assertLess(turn.SECONDS, 90)
        with self.model_that(lambda: asyncio.sleep(600)), patch.object(turn, "SECONDS", 0.5):
            self.assert_failed(self.ask(self.ann, "Slow"), "There was no answer after 0.5 s")
        self.assertEqual(self.ask(self.bob, FIND).state, "done")

    @mute_logger(turn.__name__, odoogate_question.__name__, "odoo.sql_db")
    def test_a_chat_that_takes_no_answer_holds_up_nobody_else(self):
        broken, other = self.post(self.ann, FIND), self.post(self.bob, FIND)
        self.chat(self.ann).self_member_id.unlink()
        defaults = self.env["ir.default"].with_user(self.ann)
        defaults.set("discuss.channel", "group_public_id", self.env.ref("base.group_user").id, user_id=True)
        self.run_job()
        self.assertEqual((broken.state, other.state), ("failed", "done"))

    def test_a_run_that_is_late_leaves_the_rest_to_the_next(self):
        question = self.post(self.ann, FIND)
        self.env["ir.cron.trigger"].search([]).unlink()
        with patch.object(odoogate_question, "LAST_START_SECONDS", 0):
            self.run_job()
        self.assertEqual(question.state, "waiting")
        self.assertEqual(self.env["ir.cron.trigger"].search([]).cron_id, self.questions._job())

    def test_an_interrupted_question_fails_once_and_is_not_tried_again(self):
        question = self.post(self.ann, FIND)
        self.questions._claim()
        self.run_job()
        self.run_job()
        self.assert_failed(question, "I was interrupted")
        self.assertFalse(question.call_ids)

    def test_the_chat_says_that_the_job_is_switched_off(self):
        waiting = self.post(self.bob, FIND)
        self.questions._job().active = False
        self.assert_failed(waiting, "The assistant is switched off")
        self.assert_failed(self.post(self.ann, FIND), "The assistant is switched off")

    def test_the_chat_says_when_no_job_seems_to_run(self):
        self.post(self.bob, FIND)
        with freeze_time(fields.Datetime.now() + timedelta(minutes=10)):
            self.post(self.ann, FIND)
        self.assertIn("may not be running", self.said(self.chat(self.ann)).body)

    def test_an_empty_or_endless_question_and_one_too_many_are_refused_at_once(self):
        self.assert_failed(self.post(self.ann, " "), "write a question")
        self.assert_failed(self.post(self.manager, "why " * 6000), "20000 characters")
        states = [self.post(self.bob, FIND).state for _ in range(6)]
        self.assertEqual(states, ["waiting"] * 5 + ["failed"])

    @mute_logger(turn.__name__)
    def test_missing_agent_libraries_are_named(self):
        with patch.dict(sys.modules, {"odoogate.agents.agent": None}):
            self.assert_failed(self.ask(self.ann, FIND), "install odoogate[agent]")

    @mute_logger(turn.__name__)
    def test_a_result_that_cannot_be_audited_is_withheld(self):
        with patch.object(self.registry["odoogate.call"], "_record", side_effect=OSError):
            question = self.ask(self.ann, FIND)
        self.assertIn("STORE_UNAVAILABLE", self.text(question))
        self.assertNotIn("Zephyr", self.text(question))
