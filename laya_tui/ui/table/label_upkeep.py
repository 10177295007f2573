"""Look after a table's saved labels when it opens: name their levels, and report any that lost their rows."""

from collections.abc import Iterator

from laya_runtime.errors import InputError
from laya_runtime.kinds import Question
from laya_tui.answering.worker import Slot
from laya_tui.data.rows import Row
from laya_tui.data.sheet import Sheet
from laya_tui.table.labelling import Labelling
from laya_tui.table.memory import TableMemory
from laya_tui.ui.live_document import LiveDocument


def report_lost_labels(workspace: LiveDocument, sheet: Sheet) -> None:
    live = workspace.live

    def rows() -> Iterator[Row]:
        for row in sheet.rows:
            live.worker.pause()
            yield row

    def check() -> None:
        for loss in sheet.saved.losses(rows()):
            live.post(workspace.tell, InputError(loss))

    live.worker.submit(Slot.LOST_LABELS, check, delay=1.0)


def name_levels(workspace: LiveDocument, labelling: Labelling, memory: TableMemory) -> None:
    """Places were counted on the scale of the last run, if the file's has only gained or moved levels."""

    def scale_when_labelled(question: Question) -> Question:
        for setup in memory.setups(str(question.id))[:1]:
            if setup.question.type == question.type and {*setup.question.names} <= {*question.names}:
                return setup.question
        return question

    try:
        labelling.name_levels(map(scale_when_labelled, workspace.document.questions))
    except InputError as error:
        workspace.complain_once(error)
