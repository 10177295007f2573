"""Hold a recording against the rules, and against a model that is asked its boards again."""

from dataclasses import dataclass
from statistics import fmean, median

from laya_snake.board import DIRECTIONS, Board, Game
from laya_snake.frames import Decision, Frame
from laya_snake.policies import Policy, decide
from laya_snake.recording.reader import Recording
from laya_snake.shield import favourite, survey


@dataclass(frozen=True, slots=True)
class Audit:
    valid: bool
    problem: str | None
    complete: bool
    model: str
    hardware: str
    policy: str
    prompt: str
    guarded: bool
    steps: int
    rounds: int
    seconds: float
    best_score: int
    interventions: int
    deaths: int
    wins: int


@dataclass(frozen=True, slots=True)
class Agreement:
    boards: int
    same_proposed: int
    same_executed: int
    agreement: float  # the share of boards with the same proposed move
    largest_probability_gap: float
    mean_inference_ms: float
    median_inference_ms: float
    recorded_mean_inference_ms: float


def audit(recording: Recording) -> Audit:
    header, frames, problem = recording.header, recording.frames, first_problem(recording)
    boards = [frame.board for frame in frames]
    return Audit(
        valid=problem is None,
        problem=problem,
        complete=recording.end is not None,
        model=header.name,
        hardware=header.hardware,
        policy=header.player,
        prompt=header.style,
        guarded=header.guarded,
        steps=len(recording.moves),
        rounds=len({frame.round for frame in frames}),
        seconds=frames[-1].at,
        best_score=max(board.score for board in [*boards, recording.end or boards[-1]]),
        interventions=sum(frame.intervened for frame in frames),
        deaths=sum(board.death is not None for board in boards),
        wins=sum(board.won for board in boards),
    )


def first_problem(recording: Recording) -> str | None:
    """Play the recorded moves from the seed, and describe the first thing that could not have happened."""
    first = previous = recording.frames[0]

    def new_game(seed: int) -> Game:
        return Game(first.board.grid.width, first.board.grid.height, seed, len(first.board.body))

    game, step, interventions = new_game(first.board.seed), 0, 0
    for frame in recording.frames:
        if frame.round > previous.round:
            game = new_game(first.board.seed + frame.round - first.round)
        step += frame.decision is not None
        interventions += frame.intervened
        if problem := _fault(frame, previous, game.board, interventions, recording.header.guarded):
            return f"move {step}: {problem}"
        if frame.decision:
            game.step(frame.decision.executed)
        previous = frame
    end = recording.end
    # An interrupted laya-mlx ends before its last announced move, and a restart ends on a new board.
    if end and end not in (game.board, previous.board) and end != new_game(end.seed).board:
        return f"the end record: {_difference(end, game.board)}"
    return None


def _fault(frame: Frame, previous: Frame, expected: Board, interventions: int, guarded: bool) -> str | None:
    if frame.round < previous.round:
        return "the round number goes backwards"
    if frame.board != expected:
        return _difference(frame.board, expected)
    if frame.interventions != interventions:
        return f"it counts {frame.interventions} interventions where there were {interventions}"
    return _wrong_decision(frame.decision, frame.board, guarded) if frame.decision else None


def _difference(found: Board, expected: Board) -> str:
    names = ("body", "food", "score", "ticks", "seed", "death")
    wrong = next(name for name in names if getattr(found, name) != getattr(expected, name))
    return f"game.{wrong} does not follow from the seed and the moves before it"


def _wrong_decision(decision: Decision, board: Board, guarded: bool) -> str | None:
    truth, probabilities = survey(board), decision.answer.probabilities
    if decision.permitted != truth.permitted:
        return f"the safe directions are {', '.join(truth.permitted) or 'none'}, not those recorded"
    if decision.planned != truth.planned:
        return f"the planner's choice is {truth.planned}, not {decision.planned}"
    if decision.proposed != (top := favourite(probabilities)):
        return f"the likeliest move is {top}, not {decision.proposed}"
    if decision.executed != (due := favourite(probabilities, truth.permitted) if guarded else top):
        return f"the move to execute is {due}, not {decision.executed}"
    return None


def ask_again(recording: Recording, policy: Policy) -> Agreement:
    """The recording must be valid: on an impossible board the shield may have no move to permit."""
    guarded, moves = recording.header.guarded, recording.moves
    decide(moves[0][0], policy, guarded)  # the first call's set-up is not latency
    pairs = [(then, decide(board, policy, guarded)) for board, then in moves]
    same = sum(then.proposed == now.proposed for then, now in pairs)
    gaps = (
        abs(then.answer.probabilities[way] - now.answer.probabilities[way])
        for then, now in pairs
        for way in DIRECTIONS
    )
    latencies = [now.answer.inference_ms for _, now in pairs]
    return Agreement(
        boards=len(pairs),
        same_proposed=same,
        same_executed=sum(then.executed == now.executed for then, now in pairs),
        agreement=round(same / len(pairs), 4),
        largest_probability_gap=round(max(gaps), 4),
        mean_inference_ms=round(fmean(latencies), 3),
        median_inference_ms=round(median(latencies), 3),
        recorded_mean_inference_ms=round(fmean(then.answer.inference_ms for then, _ in pairs), 3),
    )
