"""The page on what the labels have taught."""

from functools import partial

from rich.text import Text

from laya_tui.reports import learning, question
from laya_tui.reports.blocks import Heading
from laya_tui.reports.terminal import item_lines
from laya_tui.runs.lesson import Lesson
from laya_tui.table.memory import Filter
from laya_tui.terminal.text import printable
from laya_tui.ui.evaluation.page import Context, Item, Page
from laya_tui.ui.table.live_learning import FEWEST_LABELS

_LISTED_LABELS = 50


def learning_page(context: Context, lesson: Lesson | None) -> Page:
    live, palette = context.live, context.palette
    if live.learning.error:
        return Page(Text(printable(live.learning.error), palette.bad))
    if lesson is None or not lesson.learned.count:
        return Page(Text(_why_nothing(context), palette.muted))

    def show(line: int) -> None:
        live.open_rows(Filter("doubtful"))
        live.go_to_row(live.sheet.rows.on_line(line))

    blocks, items = list(learning.summary(lesson)), []
    for each in lesson.contradicted[:_LISTED_LABELS]:
        item = question.mistake_item(lesson.learned, each, doubted=True)
        items.append(
            Item(Text("\n").join(item_lines(item, context.width, palette)), partial(show, each.line))
        )
    if items:
        blocks.append(Heading("Labels that the others contradict", "enter opens the row"))
    return Page(context.drawn(*blocks), items)


def _why_nothing(context: Context) -> str:
    if not context.live.learning.is_on:
        return "Learning is off. To turn it on, press esc and then L."
    if context.results.labels.is_labelled.sum() < FEWEST_LABELS:
        return f"Learning starts at {FEWEST_LABELS} labels. To label some rows, press esc and then l."
    return "Learning…"
