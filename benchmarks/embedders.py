"""Compare the published embedders' vectors, on each engine, with those of sentence-transformers.

    pip install torch sentence-transformers    # in an environment of its own, beside this package
    python -m benchmarks.embedders [ENGINE[:DTYPE] ...]

It exits 1 if a float32 cosine is below 0.9999.
"""

import sys

from sentence_transformers import SentenceTransformer

from laya_runtime.checkpoints.catalog import EMBEDDERS
from laya_runtime.learning.embedder import Embedder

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


def main(placements: list[str]) -> int:
    agreed = True
    for name, published in EMBEDDERS.items():
        reference = SentenceTransformer(published.repo, revision=published.revision, device="cpu").float()
        expected = reference.encode(TEXTS, batch_size=1, normalize_embeddings=True)
        for placement in placements:
            engine, _, dtype = placement.partition(":")
            embedder = Embedder(name, engine=engine, dtype=dtype or "float32")
            smallest = (embedder.embed(TEXTS) * expected).sum(axis=1).min()
            print(f"{name:20}{engine:6}{embedder.dtype:10}smallest cosine {smallest:.7f}", flush=True)
            agreed &= embedder.dtype != "float32" or smallest >= LEAST_COSINE
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["auto"]))
