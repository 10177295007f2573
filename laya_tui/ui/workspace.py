"""What every pane shares: the live document, the user's servers, and the open table."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from textual.app import App

from laya_runtime.kinds import Question
from laya_tui.answering.models import Models
from laya_tui.storage.open_file import OpenFile
from laya_tui.ui.live_document import LiveDocument
from laya_tui.ui.servers import Servers

if TYPE_CHECKING:  # importing it would delay the first paint
    from laya_tui.ui.table.live_table import LiveTable


class Workspace(LiveDocument):
    def __init__(self, app: App[Any], open_file: OpenFile, models: Models) -> None:
        super().__init__(app, open_file, models)
        self.servers = Servers(self)
        self._table: LiveTable | None = None

    @property
    def table(self) -> "LiveTable | None":
        return self._table

    @table.setter
    def table(self, table: "LiveTable | None") -> None:
        if table:
            self.models.consent.table_opened(table.sheet.source.path)
        self._table = table

    def labels_in_data(self, question: Question) -> Iterable[str]:
        return self._table.labelling.texts_in_use(question) if self._table else ()
