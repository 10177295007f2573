"""Compare the open table with a reference, on the worker."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from laya_runtime.errors import LayaError
from laya_runtime.specification.data import Source
from laya_tui.answering.worker import Slot
from laya_tui.data.sheet import Sheet, open_sheet
from laya_tui.storage.answer_cache import with_cache
from laya_tui.ui.live_document import LiveDocument

if TYPE_CHECKING:  # most tables are never compared
    from laya_tui.runs.drift import Drift

MOST_ROWS = 2_000


class LiveDrift:
    """It compares once, under the document as it then stands."""

    def __init__(
        self, workspace: LiveDocument, sheet: Sheet, reference: Source, changed: Callable[[], None]
    ) -> None:
        self.drift: Drift | None = None
        self.progress, self.error = f"Reading {reference.path.name}", ""
        self._changed = changed
        live, document, models = workspace.live, workspace.open_file.document, with_cache(workspace.models)
        pause = live.worker.pause

        def work() -> None:
            from laya_tui.runs.drift import Side, embedder_of_file, measure_drift
            from laya_tui.runs.grouping import RowEmbedder, in_fair_order
            from laya_tui.runs.learning import at_hand, suited_embedder

            try:
                new, old = (
                    Side.of(each, in_fair_order(each, np.arange(len(each)), pause), MOST_ROWS)
                    for each in (sheet, open_sheet(reference, document, ()))
                )
                name = embedder_of_file(document) or at_hand(suited_embedder(sheet, document, new.rows))
                embedder = RowEmbedder(models, name, document, pause)
                live.post(
                    self._take, measure_drift(embedder, document, new, old, partial(live.post, self._take))
                )
            except LayaError as error:
                live.post(self._take, error)

        live.worker.submit(Slot.DRIFT, work)

    def _take(self, news: "Drift | LayaError | str") -> None:
        if isinstance(news, str):
            self.progress = news
        elif isinstance(news, LayaError):
            self.error = str(news)
        else:
            self.drift = news
        self._changed()
