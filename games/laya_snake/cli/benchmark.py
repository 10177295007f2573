"""`laya-snake benchmark`."""

from dataclasses import asdict
from typing import Annotated

import typer

from laya_snake.benchmark import ENTRANTS, Duel, Standing, Tally, duel, standings
from laya_snake.cli import options
from laya_snake.match import Setup
from laya_tui.terminal import console
from laya_tui.terminal import options as shared


def benchmark(
    context: typer.Context,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many seeds each row plays.")] = 4,
    steps: Annotated[int, typer.Option(min=1, help="The most moves for each seed.")] = 200,
    as_json: shared.Json = False,
    model: options.Model = None,
    engine: shared.Engine = None,
    dtype: shared.Dtype = None,
    device: shared.Device = None,
    quantize: shared.Quantize = None,
    width: options.Width = 24,
    height: options.Height = 16,
    seed: options.Seed = 7,
    initial_length: options.InitialLength = 6,
) -> None:
    """Play the same seeds with each policy, prompt and shield, then eager against --optimize."""
    from rich.console import Console

    setups = [Setup(width, height, seed + n, initial_length) for n in range(seeds)]
    name, _ = options.choose_model(model)
    optimized = options.load_agent(name, context.params, optimize=True)
    header, rows = options.header_of(optimized, context.params), []
    with Console(stderr=True).status("Playing…", refresh_per_second=2) as status:
        for row in standings(optimized, setups, steps):
            rows.append(row)
            status.update(f"Playing… {len(rows)} of {len(ENTRANTS)} done")
        status.update("Playing eager against --optimize…")
        versus = duel(options.load_agent(name, context.params, optimize=False), optimized, setups, steps)

    if as_json:
        who = {"model": header.name, "engine": header.engine, "hardware": header.hardware}
        games = {"width": width, "height": height, "seeds": [setup.seed for setup in setups], "steps": steps}
        console.print_json(who | games | {"policies": list(map(asdict, rows)), "optimize": asdict(versus)})
    else:
        games_text = f"{width}×{height}, seeds {seed} to {seed + seeds - 1}, up to {steps} moves each"
        typer.echo(f"{header.credit}\n{games_text}\n\n{_tables(rows, versus)}")


_HEADINGS = f"{'score':>7}{'deaths':>8}{'stalls':>8}{'interventions':>15}{'moves/s':>10}"


def _figures(tally: Tally) -> str:
    counts = f"{tally.deaths:8}{tally.stalls:8}{tally.interventions:15,}"
    return f"{tally.mean_score:7.1f}{counts}{tally.moves_per_second:10,.1f}"


def _tables(entrants: list[Standing], versus: Duel) -> str:
    lines = [f"{'policy':9}{'prompt':10}{'shield':7}{_HEADINGS}"]
    for each in entrants:
        for shield, tally in (("cycle", each.shielded), ("loop", each.loop), ("none", each.unassisted)):
            lines.append(f"{each.policy:9}{each.prompt or '–':10}{shield:7}{_figures(tally)}")
    lines += [
        "",
        f"{'model, compact, cycle':26}{_HEADINGS}",
        f"{'eager':26}{_figures(versus.eager)}",
        f"{'--optimize':26}{_figures(versus.optimized)}",
        f"{versus.identical_moves:,} of {versus.eager.moves:,} moves identical",
        "",
        "Scores are means over the seeds; the other counts are totals.",
    ]
    return "\n".join(lines)
