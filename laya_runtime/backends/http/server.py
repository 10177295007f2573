"""One server: the calls that are made to it, side by side, and what it has shown of itself."""

import asyncio
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from laya_runtime.backends.backend import Budgets, Reading, Reply, Request, Served
from laya_runtime.backends.http import client
from laya_runtime.backends.http.calls import Call, layas_fields, plan_calls, question_json
from laya_runtime.backends.http.endpoint import Endpoint
from laya_runtime.backends.http.replies import BadReply, is_from_laya, read_result, refusal
from laya_runtime.errors import InputError, ServerError
from laya_runtime.kinds import Question
from laya_runtime.questions import parse_questions

CALLS_AT_ONCE = 4
TIMEOUT_SECONDS = 30.0
SECONDS_PER_PASS = 2.0
"""A call gets this much longer for each pass, as a server on a CPU may have three others to finish first."""
_NO_SUCH_ROUTE = (404, 405, 501)
_OPTIONS_ANYWHERE = 26  # the lowest limit of any known server
# These hold none of the user's text. The questions have no clear answers, so no two models agree on them.
_PROBE_STATE = "It may be fine, or perhaps not."
_PROBE_QUESTIONS = {
    "colour": {
        "type": "choice",
        "instructions": "Which colour?",
        "criteria": ["red", "green", "blue", "grey"],
    },
    "tuesday": {"type": "noul", "instructions": "Was this written on a Tuesday?"},
}


class Server:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.has_batch_route = True
        """This holds until the server says otherwise."""
        self.is_layas: bool | None = None
        """Whether it knows Laya's own fields. This is None until its first reply."""

    def ask(
        self, model: str, requests: Sequence[Request], budgets: Budgets, pause: Callable[[], None] | None
    ) -> list[Reply]:
        left_out = self._unknown_fields(model, requests, budgets, pause)
        job, calls = _Job(self, model, requests, budgets, left_out), list(plan_calls(requests))
        client.wait_for(job.send_all(calls), pause)
        return [job.replies[place] for place in range(len(requests))]

    def probe(self, model: str, pause: Callable[[], None] | None) -> list[Reply]:
        """Ask fixed questions that every server takes."""
        requests = [Request(_PROBE_STATE, question) for question in parse_questions(_PROBE_QUESTIONS)]
        return self.ask(model, requests, Budgets(), pause)

    def _unknown_fields(
        self, model: str, requests: Sequence[Request], budgets: Budgets, pause: Callable[[], None] | None
    ) -> list[str]:
        """Name the fields to leave out. Other servers reject Laya's own, or ignore them in silence."""
        if self.is_layas:
            return []
        questions = dict.fromkeys(request.question for request in requests)
        fields = layas_fields(questions, budgets)
        if fields and self.is_layas is None:
            self.probe(model, pause)
        if self.is_layas or not fields:
            return []
        if reordered := next((each for each in questions if "option_order" in question_json(each)), None):
            raise InputError(
                f"Question {reordered.id!r}: only Laya's servers can reorder a {reordered.type}'s options, "
                f"and {self.endpoint} is not one. Remove its `orders` or `option_order`."
            )
        warnings.warn(
            f"{self.endpoint} is not a Laya server, so it is not sent {', '.join(fields)}.", stacklevel=1
        )
        return fields

    def models(self, pause: Callable[[], None] | None = None) -> list[str]:
        """The names that the server lists. Laya's own has no list, and gives those that it has loaded."""
        query = "?output_modalities=decisions" if self.endpoint.host == "openrouter.ai" else ""
        for path in (f"/v1/models{query}", "/health"):
            try:
                listing = client.wait_for(client.exchange(self.endpoint, path, None, TIMEOUT_SECONDS), pause)
            except ServerError as error:
                if error.status not in _NO_SUCH_ROUTE:
                    raise
            else:
                return [client.shown(self.endpoint, name) for name in _model_names(listing)]
        return []


def _model_names(listing: Any) -> list[str]:
    if not isinstance(listing, dict):
        return []
    entries = listing.get("models") or listing.get("data") or listing.get("loaded")
    names = [
        (entry.get("id") or entry.get("name")) if isinstance(entry, dict) else entry
        for entry in (entries if isinstance(entries, list) else [])
    ]
    return [name for name in names if isinstance(name, str) and name]


class _Job:
    """The calls that answer one list of requests."""

    def __init__(
        self,
        server: Server,
        model: str,
        requests: Sequence[Request],
        budgets: Budgets,
        left_out: Sequence[str],
    ) -> None:
        self._server, self._model, self._requests, self._budgets = server, model, requests, budgets
        self._endpoint, self._left_out = server.endpoint, left_out
        self._turns = asyncio.Semaphore(CALLS_AT_ONCE)
        self._accepted: set[Question] = set()
        self.replies: dict[int, Reply] = {}

    async def send_all(self, calls: Iterable[Call]) -> None:
        """The first failure cancels the other calls."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for call in calls:
                    tasks.create_task(self._send_in_parts(call))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _send_in_parts(self, call: Call) -> None:
        """A rejected call is halved until it is within the server's limits, or the fault is found."""
        try:
            sent = await self._send(call)
        except client.Rejected as error:
            halves = call.halves()
            if not halves:
                await self._refuse_state(call.places[0][0], error)
            for half in halves:
                await self._send_in_parts(half)
        else:
            if not sent:
                await self.send_all(call.one_for_each_state())

    async def _refuse_state(self, place: int, error: client.Rejected) -> None:
        """One state that is too long, or otherwise unwelcome, must not stop a table."""
        request = self._requests[place]
        if request.question not in self._accepted:
            await self._check_question(request.question)
            self._accepted.add(request.question)
        reason = str(error).removesuffix(".")
        self.replies[place] = refusal(request, Reading(0), Served(self._model), reason)

    async def _check_question(self, question: Question) -> None:
        """If the question is rejected with a harmless state too, the fault would recur in every row."""
        body = Call([_PROBE_STATE], [question], [[0]]).body(self._model, self._budgets, self._left_out)
        try:
            async with self._turns:
                await client.exchange(self._endpoint, "/v1/systemone", body, TIMEOUT_SECONDS)
        except client.Rejected as error:
            if question.type == "choice" and len(question.options) > _OPTIONS_ANYWHERE:
                advice = "If the options are too many for it, give the question a `tournament`."
                raise client.Rejected(f"{error} {advice}", error.status) from None
            raise

    async def _send(self, call: Call) -> bool:
        """False means that the call needs the batch route, and the server has none."""
        batched = len(call.states) > 1
        path = "/v1/systemone/batch" if batched else "/v1/systemone"
        seconds = TIMEOUT_SECONDS + SECONDS_PER_PASS * len(call.states) * len(call.questions)
        async with self._turns:
            if batched and not self._server.has_batch_route:
                return False
            try:
                body = call.body(self._model, self._budgets, self._left_out)
                content = await client.exchange(self._endpoint, path, body, seconds)
            except ServerError as error:
                if not batched or error.status not in _NO_SUCH_ROUTE:
                    raise
                self._server.has_batch_route = False
                return False
        try:
            self._keep(call, _results(content, len(call.states)) if batched else [content])
        except BadReply as problem:
            raise ServerError(f"The reply of {self._endpoint} {problem}.") from None
        return True

    def _keep(self, call: Call, results: Sequence[Any]) -> None:
        for result, places in zip(results, call.places, strict=True):
            requests = {id: self._requests[place] for id, place in zip(call.ids, places, strict=True)}
            self.replies.update(zip(places, read_result(result, requests, self._model), strict=True))
            self._server.is_layas = is_from_laya(result)


def _results(content: Any, states: int) -> list[Any]:
    results = content.get("results") if isinstance(content, dict) else None
    if not isinstance(results, list) or len(results) != states:
        raise BadReply("does not have one result for each state")
    return results
