import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, Self, TypeVar

from markupsafe import Markup
from odoo import api, fields, models
from odoo.exceptions import ConcurrencyError
from odoo.service.model import PG_CONCURRENCY_EXCEPTIONS_TO_RETRY, retrying

from odoogate.agents.conversation import Item, check_question
from odoogate.errors import Code, GateError

from ..gateway.answer import render
from ..gateway.turn import Turn, failure
from .odoogate_provider import PREFIX

_logger = logging.getLogger(__name__)
T = TypeVar("T")

MOST_WAITING = 5  # for each person: there is one queue for everybody
STALLED = timedelta(minutes=3)
MEMORY = timedelta(hours=1)
# Odoo kills a job after 120 s, so a run starts no turn later than this.
LAST_START_SECONDS = 15
KEEP_DAYS = 180
FEWEST_DAYS = 30  # or an administrator could empty the audit by running the retention job


class OdoogateQuestion(models.Model):
    _name = "odoogate.question"
    _inherit = ["odoogate.sealed.mixin"]
    _description = "Assistant Question"
    _order = "id desc"

    user_id = fields.Many2one("res.users", required=True, readonly=True, index=True, ondelete="restrict")
    create_date = fields.Datetime("Asked On", readonly=True)
    text = fields.Text("Question", readonly=True)
    about = fields.Char("Open Record", readonly=True)
    state = fields.Selection(
        [("waiting", "Waiting"), ("running", "Running"), ("done", "Answered"), ("failed", "Failed")],
        "Status",
        required=True,
        readonly=True,
        index=True,
    )
    answer = fields.Html(readonly=True)
    duration = fields.Float("Duration (s)", readonly=True, aggregator="avg")
    call_ids = fields.One2many("odoogate.call", "question_id", "Tool Calls", readonly=True)
    history = fields.Json(groups=fields.NO_ACCESS, prefetch=False, help="What the model remembers.")
    basis = fields.Char(groups=fields.NO_ACCESS, help="A digest of what the history was allowed under.")

    def _compute_display_name(self) -> None:
        """Never the text: a manager sees this name on other people's calls."""
        for question in self:
            question.display_name = self.env._("Question %s", question.id)

    @api.model
    def _ask(self, text: str, about: str) -> None:
        """Queues a question of the current user's. This is all that the web request does."""
        values = {"user_id": self.env.uid, "text": text, "about": about, "state": "waiting"}
        question = self._unsealed().create(values)
        if obstacle := question._obstacle():
            question._fail(obstacle)
            return
        self._job()._trigger()
        if question._is_stalled():
            notice = self.env._(
                "Earlier questions are still waiting, so Odoo's scheduled actions may not be running. "
                "Tell an administrator."
            )
            question._chat()._odoogate_say(notice, message_type="notification")

    def _obstacle(self) -> str | None:
        try:
            check_question(self.text or "")
        except GateError as error:
            return str(error)
        if not self._job().active:
            return self._switched_off()
        if self.search_count([("user_id", "=", self.user_id.id), ("state", "=", "waiting")]) > MOST_WAITING:
            return self.env._(
                "%s of your questions are waiting. Ask again when they are answered.", MOST_WAITING
            )
        return None

    def _switched_off(self) -> str:
        return self.env._(
            'The assistant is switched off. An administrator has to activate the scheduled action "%s".',
            self._job().name or "Assistant: answer questions",
        )

    def _is_stalled(self) -> bool:
        since = fields.Datetime.now() - STALLED
        overdue = [("state", "in", ("waiting", "running")), ("write_date", "<", since)]
        progress = [("write_date", ">=", since), "|", ("state", "=", "running"), ("duration", ">", 0)]
        return bool(self.search_count(overdue, limit=1) and not self.search_count(progress, limit=1))

    @api.model
    def _job(self) -> Any:
        job = self.env.ref("odoogate_assistant.ir_cron_answer", raise_if_not_found=False)
        return (job or self.env["ir.cron"]).sudo()

    def _chat(self) -> Any:
        return self.env["discuss.channel"].with_user(self.user_id)._odoogate_chat()

    @api.model
    def _cron_answer(self) -> None:
        self.env["ir.cron"]._commit_progress()  # the job's own transaction stays unused from here on
        self._answer_waiting()

    @api.model
    def _answer_waiting(self) -> None:
        started = time.monotonic()
        self._committed(lambda questions: questions._fail_interrupted())
        while time.monotonic() - started < LAST_START_SECONDS:
            if not (id_ := self._committed(lambda questions: questions._claim().id)):
                return
            self.browse(id_)._answer()
        self._committed(lambda questions: questions._job()._trigger())

    def _committed(self, step: Callable[[Self], T]) -> T:
        """Runs a step in a short transaction of its own, again if it meets the asker's browser on a row."""
        # Rights and settings are cached in each process, and another may have changed them during this run.
        with self.env.registry.check_signaling().cursor() as cr:
            env = api.Environment(cr, api.SUPERUSER_ID, {})
            return retrying(lambda: step(self.with_env(env)), env)

    def _fail_interrupted(self) -> None:
        """Odoo runs a job in one place at a time, so what is running when it starts was cut short."""
        for question in self.search([("state", "=", "running")], order="id"):
            text = question._in_own_language().env._("I was interrupted while answering. Please ask again.")
            question._fail(text)

    def _fail_waiting(self) -> None:
        for question in self.sudo().search([("state", "=", "waiting")], order="id"):
            question._fail(question._in_own_language()._switched_off())

    def _claim(self) -> Self:
        question = self.search([("state", "=", "waiting")], order="id", limit=1)
        question._unsealed().state = "running"
        return question

    def _answer(self) -> None:
        started = time.monotonic()
        try:
            turn = self._committed(lambda question: question._begin())
            conversation = turn.take(self.env.registry)
            self._committed(
                lambda question: question._finish(
                    conversation.items, history=conversation.messages, duration=time.monotonic() - started
                )
            )
        except Exception as error:  # noqa: BLE001 - the asker is told, and the next question is answered
            items = [failure(error)]
            self._committed(lambda question: question._finish(items))

    def _begin(self) -> Turn:
        user = self.user_id
        if not user._odoogate_may_ask():
            raise GateError(Code.PERMISSION_DENIED, "this user may no longer use the assistant.")
        exposure = self.env["odoogate.exposure"]._current()
        place, model = self.env["odoogate.provider"]._choice()
        # What was read under other rights or another exposure, or for another provider, is not sent on.
        terms = (exposure._as_toml(), place and place.url, user.all_group_ids.ids, user.company_ids.ids)
        self._unsealed().basis = hashlib.sha256(repr(terms).encode()).hexdigest()
        self._chat()._odoogate_typing(True)
        return Turn(
            self.id, user.id, self.text, self.about or "", self._recall(), exposure._policy(), place, model
        )

    def _recall(self) -> list[Any]:
        """Takes the history over from the question before, so that it is stored once."""
        last = self.search([("user_id", "=", self.user_id.id), ("history", "!=", False)], limit=1)
        usable = last and last.basis == self.basis and last.write_date > fields.Datetime.now() - MEMORY
        history = last.history if usable else []
        last._unsealed().history = False
        return history

    def _fail(self, text: str) -> None:
        self._finish([Item(kind="notice", text=text, failed=True)])

    def _finish(self, items: Sequence[Item], **values: Any) -> None:
        """The row and the message are committed together, so an answer is posted once."""
        if self.state not in ("waiting", "running"):
            return
        answer: Markup = render(self._in_own_language().env, items)
        failed = any(item.kind == "notice" and item.failed for item in items)
        self._unsealed().write({"state": "failed" if failed else "done", "answer": answer, **values})
        if self.user_id._odoogate_may_ask():
            self._post(answer)

    def _post(self, answer: Markup) -> None:
        """A chat that takes no message must not keep its question open: every later run would stop at it."""
        try:
            with self.env.cr.savepoint():
                chat = self._chat()
                chat._odoogate_typing(False)
                chat._odoogate_say(answer)
        except (ConcurrencyError, *PG_CONCURRENCY_EXCEPTIONS_TO_RETRY):
            raise  # the whole step is tried again
        except Exception:
            _logger.exception("The answer to question %s is stored, but could not be posted", self.id)

    def _in_own_language(self) -> Self:
        return self.with_context(lang=self.user_id.with_user(self.user_id).context_get().get("lang"))

    @api.model
    def _cron_forget(self) -> None:
        """The calls go with their questions."""
        setting = self.env["ir.config_parameter"].sudo().get_param(f"{PREFIX}retention_days", str(KEEP_DAYS))
        if not setting.strip().isdecimal():
            _logger.warning(
                "%sretention_days is %r and not a number of days. Nothing is removed.", PREFIX, setting
            )
            return
        before = fields.Datetime.now() - timedelta(days=min(max(int(setting), FEWEST_DAYS), 36_500))
        self.search([("create_date", "<", before)])._unsealed().unlink()
