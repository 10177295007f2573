"""`laya-snake [flags]`: play."""

import math
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from laya_runtime.backends.http.remote import Remote
from laya_runtime.checkpoints.catalog import STARTER
from laya_runtime.errors import InputError
from laya_runtime.hardware import describe
from laya_snake import policies
from laya_snake.cli import options
from laya_snake.cli.options import MODEL, RUN, positive
from laya_snake.files import new_file
from laya_snake.frames import Header, Player, Rules
from laya_snake.match import OFFLINE, Match, Setup, warm_up
from laya_snake.prompts import Style
from laya_snake.recording.writer import Recorder
from laya_snake.runner import MAX_SPEED, Pace, Runner
from laya_snake.served import ServedModel
from laya_snake.shield import Shield
from laya_tui.terminal import console
from laya_tui.terminal import options as shared

_LINGER = 1.5  # seconds
_LOCAL_FLAGS = ("--optimize", "--engine", "--dtype", "--device", "--quantize")


def play(
    context: typer.Context,
    model: options.Model = None,
    endpoint: shared.Endpoint = None,
    prompt: Annotated[
        Style | None,
        typer.Option(
            help="compact and detailed name the best move; facts only measures. "
            "Left out: facts for the starter, compact for other models.",
            rich_help_panel=MODEL,
        ),
    ] = None,
    policy: Annotated[
        Player, typer.Option(help="Who proposes: planner and random are baselines.", rich_help_panel=MODEL)
    ] = Player.MODEL,
    shield: Annotated[
        Shield,
        typer.Option(
            help="loop steps in only at a dead end; cycle keeps to one fixed route.", rich_help_panel=MODEL
        ),
    ] = Shield.LOOP,
    optimize: options.Optimize = False,
    engine: shared.Engine = None,
    dtype: shared.Dtype = None,
    device: shared.Device = None,
    quantize: shared.Quantize = None,
    width: options.Width = 24,
    height: options.Height = 16,
    seed: options.Seed = 7,
    initial_length: options.InitialLength = 6,
    fps: Annotated[float, typer.Option(callback=positive, help="Moves a second.", rich_help_panel=RUN)] = 12,
    max_speed: Annotated[
        bool, typer.Option("--max-speed", help="Move as fast as the model answers.", rich_help_panel=RUN)
    ] = False,
    duration: Annotated[
        float | None,
        typer.Option(callback=positive, help="Stop after this many seconds.", rich_help_panel=RUN),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many moves.", rich_help_panel=RUN)
    ] = None,
    unassisted: Annotated[
        bool, typer.Option("--unassisted", help="No shield, and one round only.", rich_help_panel=RUN)
    ] = False,
    record: Annotated[
        Path | None, typer.Option(help="Write a recording to this new file.", rich_help_panel=RUN)
    ] = None,
    headless: Annotated[
        bool, typer.Option("--headless", help="No screen: only the JSON summary.", rich_help_panel=RUN)
    ] = False,
    no_alt_screen: Annotated[
        bool,
        typer.Option("--no-alt-screen", help="Leave the last frame in the terminal.", rich_help_panel=RUN),
    ] = False,
    version: shared.Version = False,
) -> None:
    """Snake, played by a Laya model: it proposes each move, and a shield keeps it out of dead ends.

    Try: laya-snake --optimize --max-speed, or laya-snake replay rescue.
    """
    flags_given = _flags_given(context)
    if context.invoked_subcommand:
        if flags_given:
            context.fail(f"Put {flags_given[0]} after the command's name, if that command takes it.")
        return
    server = None if endpoint is None else _server(endpoint, model, policy, flags_given)
    setup = Setup(width, height, seed, initial_length)
    if not headless:
        console.require_terminal("--headless")

    def setup_for(name: str) -> Setup:
        # The starter was trained on `facts`. Only `compact` is known to work on the published weights.
        style = prompt or (Style.FACTS if name == STARTER else Style.COMPACT)
        return replace(setup, rules=Rules(style, shield, guarded=not unassisted))

    with new_file(record, keep_part=True) if record else nullcontext() as write:
        notice = None
        if server:
            if notice := server.endpoint.warning:
                console.say(notice)
            player = policies.model(server)
            warm_up(setup_for(server.header.name), player)
            header = server.header  # now it names the model that answered
            console.say(f"Playing: {header.credit}")
        elif policy is Player.MODEL:
            name, notice = options.choose_model(model)
            agent = options.load_agent(name, context.params, optimize)
            header, player = options.header_of(agent, context.params), policies.model(agent)
            console.say(f"Playing: {header.credit}")
            warm_up(setup_for(header.name), player)
        else:
            header = Header(policy, str(policy), describe())
            player = policies.baseline(policy, seed)

        match = Match(setup_for(header.name), server.endpoint.url if server else OFFLINE)
        settings = {
            name: value for name, value in context.params.items() if name not in ("record", "version")
        }
        recorder = Recorder(write, header, match.rules, settings) if write else None
        pace = Pace(
            MAX_SPEED if max_speed else fps,
            steps or math.inf,
            duration or math.inf,
            0 if headless else _LINGER,
        )
        runner = Runner(match, player, pace, recorder.frame if recorder else None)
        if server:
            server.while_waiting = runner.raise_if_stopped
        with _stopped_by_signals(runner.stop):
            if headless:
                summary = runner.run()
            else:
                from laya_snake.ui.play import PlayApp

                app = PlayApp(header, runner, notice or "", server.endpoint if server else None)
                summary = app.play(inline=no_alt_screen)
            if recorder:
                recorder.end(summary, match.board)
    console.print_json(asdict(summary))


def _flags_given(context: typer.Context) -> list[str]:
    sources = {name: context.get_parameter_source(name) for name in context.params}
    typed = [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]
    return [f"--{name.replace('_', '-')}" for name in typed]


def _server(url: str, model: str | None, policy: Player, flags_given: list[str]) -> ServedModel:
    if policy is not Player.MODEL:
        raise InputError(f"--policy {policy} asks no model: leave it out, or leave out --endpoint.")
    for flag in flags_given:
        if flag in _LOCAL_FLAGS:
            raise InputError(f"{flag} is for a model on this machine: leave it out, or leave out --endpoint.")
    return ServedModel(Remote.at(url, model))


@contextmanager
def _stopped_by_signals(stop: Callable[[], None]) -> Iterator[None]:
    """ctrl+c or a plain `kill` ends the game between two moves. A second one ends the process at once."""

    def interrupted(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for number in before:
            signal.signal(number, interrupted)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
