"""The page on what the labels have taught."""

from functools import partial

from rich.text import Text

from laya_tui.render.words import counted
from laya_tui.reports import learning, question
from laya_tui.reports.blocks import Heading, Paragraph
from laya_tui.reports.terminal import item_lines
from laya_tui.runs.lesson import Lesson
from laya_tui.table.memory import Filter
from laya_tui.terminal.text import printable
from laya_tui.ui.evaluation.page import Context, Item, Page
from laya_tui.ui.table.live_learning import FEWEST_LABELS

_LISTED_LABELS = 50
_LEAST_HEIGHT_FOR_A_LIST = 40


def learning_page(context: Context, lesson: Lesson | None) -> Page:
    live, palette = context.live, context.palette
    if live.learning.error:
        return Page(Text(printable(live.learning.error), palette.bad))
    if lesson is None or not lesson.learned.count:
        return Page(Text(_why_nothing(context), palette.muted))

    def show(line: int) -> None:
        live.open_rows(Filter("doubtful"))
        live.go_to_row(live.sheet.rows.on_line(line))

    blocks, doubted = list(learning.summary(lesson)), lesson.contradicted
    if name := live.learning.embedder_to_get:
        blocks.append(Paragraph(f"{name} learns from fewer labels. D in the table downloads it.", "muted"))
    if not doubted:
        return Page(context.drawn(*blocks))
    if context.height < _LEAST_HEIGHT_FOR_A_LIST:
        advice = f"The others contradict {counted(len(doubted), 'label')}. To see which, press esc, f and d."
        return Page(context.drawn(*blocks, Paragraph(advice, "warning")))
    items = []
    for each in doubted[:_LISTED_LABELS]:
        lines = item_lines(question.mistake_item(lesson.learned, each, doubted=True), context.width, palette)
        items.append(Item(Text("\n").join(lines), partial(show, each.line)))
    return Page(context.drawn(*blocks, Heading("Labels that the others contradict")), items)


def _why_nothing(context: Context) -> str:
    if not context.live.learning.is_on:
        return "Learning is off. To turn it on, press esc and then L."
    if context.results.labels.is_labelled.sum() < FEWEST_LABELS:
        return f"Learning starts at {FEWEST_LABELS} labels. To label some rows, press esc and then l."
    return "Learning…"
