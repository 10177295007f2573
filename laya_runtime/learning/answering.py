"""Put a learned file on the answer path: learn first, ask only what is still open, and blend the two."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from laya_runtime.answer import Answer, Learning
from laya_runtime.backends.backend import Reading, Reply, Request
from laya_runtime.checkpoints.config import Temperature
from laya_runtime.checkpoints.weights import Array
from laya_runtime.kinds import Question
from laya_runtime.learning.features import Features, Space
from laya_runtime.learning.file import learner_for, unpack
from laya_runtime.learning.learner import Learner
from laya_runtime.methods.rounds import Merged
from laya_runtime.policy import Policy
from laya_runtime.questions import State
from laya_runtime.specification.fitted import same_checkpoint
from laya_runtime.specification.settings import Settings

_NOTHING_READ = Reading(input_tokens=0, state_tokens_dropped=0, state_cut=False)
_AS_THEY_ARE = Temperature(1.0, 1.0, known=False)


def ask_with_learning(
    model: str,
    settings: Settings,
    states: Sequence[State],
    questions: Sequence[Question],
    *,
    ask: Callable[[Sequence[State], Sequence[Question]], list[list[Answer]]],
    embed: Callable[[str, str], Array],
    left_out: bool,
) -> list[list[Answer]]:
    """For each state, an answer to each question.

    `ask` asks `model`, and is never called if no answer needs it. `embed` gives the states' vectors from
    the embedder with that name and revision, and is called once at most.
    """
    file = settings.learned
    assert file

    @cache
    def vectors() -> Array:
        learned = unpack(file)
        return embed(learned.embedder, learned.revision)

    @cache
    def features(space: Space) -> Features:
        return Features.of(states, vectors(), space)

    columns = {
        number: _Column(question, learner, features(learner.space), left_out)
        for number, question in enumerate(questions)
        if (learner := learner_for(file, question))
    }
    # States with the same open questions are asked together, which costs a server one call for each state.
    by_open_questions = defaultdict(list)
    for row in range(len(states)):
        numbers = tuple(n for n in range(len(questions)) if n not in columns or not columns[n].skips[row])
        by_open_questions[numbers].append(row)
    by_question: list[dict[int, Answer]] = [{} for _ in questions]
    for numbers, rows in by_open_questions.items():
        if numbers:
            answered = ask([states[row] for row in rows], [questions[number] for number in numbers])
            for row, answers in zip(rows, answered, strict=True):
                for number, answer in zip(numbers, answers, strict=True):
                    by_question[number][row] = answer._replace(
                        learning=Learning("asked", answer.probabilities)
                    )
    for number, column in columns.items():
        threshold = settings.thresholds.get(str(questions[number].id))
        by_question[number] = column.finish(states, by_question[number], model, threshold)
    return [[answers[row] for answers in by_question] for row in range(len(states))]


class _Column:
    """One learned question, over all the states."""

    def __init__(self, question: Question, learner: Learner, features: Features, left_out: bool) -> None:
        self._question, self._learner = question, learner
        self._scores = learner.scores(features, left_out=left_out)
        self._unasked = learner.decide(self._scores)
        self.skips = self._unasked.skips

    def finish(
        self, states: Sequence[State], asked: dict[int, Answer], model: str, threshold: float | None
    ) -> dict[int, Answer]:
        """Give every row's answer, from the answers of those rows that were asked."""
        answers = self._unasked
        if asked:
            logits = np.full(self._scores.values.shape, np.nan)
            logits[list(asked)] = np.log(np.maximum([each.probabilities for each in asked.values()], 1e-30))
            answers = self._learner.decide(self._scores, logits)
        finished = {}
        for row, state in enumerate(states):
            learned = np.exp(answers.learned[row]).tolist()
            if row not in asked:
                finished[row] = self._learned_alone(state, answers.logits[row].tolist(), learned, threshold)
                continue
            answer = asked[row]._replace(learning=Learning("asked", asked[row].probabilities, learned))
            if answers.sources[row] == "both" and not answer.lacks_probabilities:
                answer = self._blended(answer, np.exp(answers.logits[row]).tolist(), learned, model)
            if answer.learning and answers.familiarity[row] < 0:
                answer = answer._replace(learning=answer.learning._replace(unfamiliar=True))
            finished[row] = answer
        return finished

    def _learned_alone(
        self, state: State, logits: list[float], learned: list[float], threshold: float | None
    ) -> Answer:
        """No checkpoint had a part in this answer, so only the question's threshold applies to it."""
        reply = Reply(Request(state, self._question), logits, _AS_THEY_ARE, _NOTHING_READ)
        merged, policy = Merged(logits, reply, [reply]), Policy(threshold=threshold)
        return Answer(
            self._question, merged, policy, np.exp(logits).tolist(), Learning("learned", None, learned)
        )

    def _blended(self, asked: Answer, blended: list[float], learned: list[float], model: str) -> Answer:
        """Another checkpoint's answer is left as it is, and is marked as a fitted threshold would mark it."""
        fitted_on, answered_by = self._learner.asked_by, asked.served[0].model if asked.served else model
        if fitted_on and not any(same_checkpoint(each, answered_by) for each in fitted_on):
            return asked._replace(policy=replace(asked.policy, fitted_on=fitted_on))
        return asked._replace(probabilities=blended, learning=Learning("both", asked.probabilities, learned))
