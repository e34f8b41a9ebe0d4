import pytest
from support.vendor import Vendor

from odoogate.agents.agent import Agent
from odoogate.agents.conversation import Conversation
from odoogate.agents.roles import Roles
from odoogate.agents.turn import Bounds


@pytest.fixture
def vendor():
    with Vendor() as running:
        yield running
        running.shutdown()


@pytest.fixture
def ask():
    """One turn, the first unless it comes `after` another. What was streamed is kept in `ask.words`."""

    async def turn(
        gate, models, question="Go on.", *, role="analyst", uploads=(), about="", after=None, **bounds
    ):
        async def hear(event):
            turn.words += [event] * isinstance(event, str)

        turn.words, found, conversation = [], Roles().find(role), Conversation(role=role)
        if after:  # as it would come from the store
            conversation = Conversation.model_validate_json(after.model_dump_json())
        company = gate.policy() if gate.policy().typed else None
        agent = Agent(gate.under(found.policy(company), "agent"), found, models, Bounds(**bounds))
        await agent.ask(conversation, question, hear, uploads, about)
        return conversation

    return turn
