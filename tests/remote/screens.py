"""The workbench, opened as `laya-tui --endpoint URL --model starter` opens it."""

from laya_runtime.backends.http.remote import Remote
from laya_tui.answering.models import Models
from tests.ui.driver import document, workbench

STATE = "Please refund the second charge"
QUESTIONS = {
    "intent": {
        "type": "choice",
        "instructions": "What does the customer want?",
        "criteria": ["refund", "technical_help", "cancellation"],
    }
}


def host(server):
    return server.url.removeprefix("http://")


def asking(server, opened=None, **more):
    """With None for the server, this machine answers."""
    pinned, models, data = (
        server and Remote.at(server.url, "starter"),
        Models(interactive=True),
        more.get("data"),
    )
    if pinned:
        models.consent.give_for_command(pinned.endpoint, data and data.path)
    return workbench(
        opened or document(STATE, QUESTIONS, model="starter"), server=pinned, models=models, **more
    )


async def add_in_router(ui, server):
    await ui.press("f4", "a")
    await ui.paste(server.url)
    await ui.press("enter")


async def agree(ui, question):
    """The dialog opens on the answer that sends nothing."""
    await ui.sees(question, "Send nothing")
    await ui.press("down", "enter")
