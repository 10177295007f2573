"""The starter's tokenizer: a lossless byte-level BPE, with one token for each fixed phrase."""

from collections.abc import Iterable

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

SIZE = 15_360
SPECIAL = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
PAD, UNK, CLS, SEP, MASK = range(len(SPECIAL))

# Rows are shorter, and so faster, when the text that the format and the compact Snake prompt
# repeat in every row costs one token.
PHRASES = [
    "choice question:",
    "score question:",
    "noul question:",
    " false: no, the statement does not hold",
    " true: yes, the statement holds",
    "Safe route:",
    ". Food reachable through empty cells:",
    " Choose the best safe move toward food.",
    " Is a safe route available?",
    " Is food reachable through empty cells?",
    ": Blocked. Collision.",
    ": Unsafe. Traps the snake.",
    ": Safe. Eat food now. Best.",
    ": Safe. Best route to food.",
    ": Safe. Slower route.",
]


def train_tokenizer(texts: Iterable[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=SIZE - len(PHRASES),
        special_tokens=list(SPECIAL.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.add_tokens(PHRASES)
    return tokenizer
