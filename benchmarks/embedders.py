"""Compare the published embedders' vectors and speed with those of sentence-transformers.

    python -m benchmarks.embedders [NAME ...] [--run ENGINE[:DTYPE] ...] [--speed FILE] [--peer PYTHON]

FILE is a CSV with a `text` column, whose first 2,000 rows are embedded in one call. The command exits 1 if a
float32 cosine is below 0.9999.
"""

import argparse
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.contenders import Contender, interpreter, table
from benchmarks.workloads import texts_of
from laya_runtime import engines, hardware
from laya_runtime.checkpoints.catalog import EMBEDDERS

_TURNS = 7
_PEER_BATCH_SIZES = 32, 128, 512, 2048
LEAST_COSINE = 0.9999
TEXTS = [
    "I was charged twice for my order.",
    "",
    "  where's   my PARCEL??\n\nIt's been 3 weeks 😡",
    "Quiero cancelar mi suscripción.",
    "Не могу войти в аккаунт",
    "请给我退款",
    "मेरा कार्ड काम नहीं कर रहा है",
    '{"subject": "Invoice 4411", "body": "Please resend it."}',
    # This is longer than the attention window, and shorter than a piece.
    " ".join(f"On day {day} the tracking page still showed the same scan." for day in range(25)),
]


def _peer(python: str, name: str, device: str | None, dtype: str) -> Contender:
    options = {"revision": EMBEDDERS[name].revision, "device": device, "model_kwargs": {"dtype": dtype}}
    peer = Contender("sentence-transformers", "sentence_transformers", python, options)
    return peer.start(EMBEDDERS[name].repo, "load_embedder")


def _ours(name: str, placement: engines.Placement) -> Contender:
    return Contender("ours", options=vars(placement)).start(name, "load_embedder")


def speed(name: str, placement: engines.Placement, python: str, texts: list[str]) -> str:
    """The peer computes in the same type, and is timed at several batch sizes. The first turn warms up."""
    device = "cpu" if placement.device == "cpu" else None
    with (
        closing(_ours(name, placement)) as ours,
        closing(_peer(python, name, device, placement.dtype)) as peer,
    ):
        calls = [(ours, None), *((peer, size) for size in _PEER_BATCH_SIZES)]
        turns = [[each.ask("time_embedding", texts, size) for each, size in calls] for _ in range(1 + _TURNS)]
    header = [f"{name}, {len(texts):,} texts", "ours", *(f"peer, batches of {n}" for n in _PEER_BATCH_SIZES)]
    where = f"{placement.engine}, {placement.dtype}, {hardware.describe(placement.device)}, ms"
    return table(header, [[where, *(f"{ms:,.0f}" for ms in np.median(turns[1:], axis=0))]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(EMBEDDERS), metavar="NAME")
    parser.add_argument("--run", nargs="*", default=["auto"], metavar="ENGINE[:DTYPE]")
    parser.add_argument("--speed", type=Path, metavar="FILE")
    parser.add_argument("--peer", metavar="PYTHON", help="has sentence-transformers; installed if left out")
    arguments = parser.parse_args()

    python, agreed = interpreter("sentence_transformers", arguments.peer), True
    for name in arguments.names:
        with closing(_peer(python, name, "cpu", "float32")) as reference:
            expected = np.array(reference.ask("embed", TEXTS))
        for run in arguments.run:
            engine, _, dtype = run.partition(":")
            placement = engines.choose(engine, None, dtype or None)
            with closing(_ours(name, placement)) as ours:
                smallest = (ours.ask("embed", TEXTS) * expected).sum(axis=1).min()
            print(f"{name}, {placement.engine}, {placement.dtype}: the smallest cosine is {smallest:.7f}.\n")
            agreed &= placement.dtype != "float32" or smallest >= LEAST_COSINE
            if arguments.speed:
                print(speed(name, placement, python, texts_of(arguments.speed)), flush=True)
    raise SystemExit(not agreed)


if __name__ == "__main__":
    main()
