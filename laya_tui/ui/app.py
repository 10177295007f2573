"""The application: it owns the workspace, and opens screens."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding
from textual.screen import Screen

from laya_runtime.backends.http.remote import Remote
from laya_runtime.errors import InputError
from laya_runtime.specification.data import Source
from laya_tui.answering.models import Models
from laya_tui.storage.open_file import OpenFile
from laya_tui.terminal import preferences, theme
from laya_tui.ui import help_text, textual_fixes
from laya_tui.ui.dialogs import Choice, Help
from laya_tui.ui.main import MainScreen
from laya_tui.ui.panes.layout import TALL_FROM, TWO_COLUMNS_FROM
from laya_tui.ui.typeahead import TypeaheadApp
from laya_tui.ui.workspace import Workspace


class WorkbenchApp(TypeaheadApp):
    TITLE = "laya-tui"
    CSS_PATH = "workbench.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-tiny"), (TWO_COLUMNS_FROM, "-narrow"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL_FROM, "-tall")]  # noqa: RUF012
    ALLOW_SELECT = False

    def __init__(
        self, open_file: OpenFile, models: Models, data: Source | None = None, server: Remote | None = None
    ) -> None:
        textual_fixes.apply()
        super().__init__()
        self.workspace = Workspace(self, open_file, models)
        self._first_data, self._first_server = data, server
        self.register_theme(theme.DARK)
        self.register_theme(theme.LIGHT)
        self._trouble = None
        try:
            light = preferences.saved_theme() == theme.LIGHT.name
        except InputError as error:
            light, self._trouble = False, error
        self.theme = (theme.LIGHT if light else theme.DARK).name
        self.stylesheet.set_variables(self.get_css_variables())
        self._painted = False

    def refresh_css(self, animate: bool = True) -> None:
        """Setting the first theme would make Textual parse the style sheets twice before its first frame."""
        if self._painted:
            super().refresh_css(animate)

    def get_default_screen(self) -> Screen[None]:
        screen = self._main = MainScreen(self.workspace)
        # Textual would add these after styling every widget, and then style them all again.
        for size, steps in zip(
            self.size, (self.HORIZONTAL_BREAKPOINTS, self.VERTICAL_BREAKPOINTS), strict=True
        ):
            screen.add_class(max(step for step in steps if step[0] <= size)[1], update=False)
        return screen

    def on_ready(self) -> None:
        """The first frame is on screen, so the model may start loading."""
        self._painted = True
        self._main.data.start(self._first_data)
        if self._first_server:
            self.workspace.servers.start_with(self._first_server)
        if not self.workspace.servers.pinned:
            self.workspace.live.request(self.workspace.document)
        if self._trouble:
            self.workspace.tell(self._trouble)
        if self.workspace.open_file.restored:
            self.workspace.tell("Restored the draft of a run that did not end cleanly.")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Paste) and not event.is_forwarded and self.screen is self._main:
            self.workspace.models.consent.text_arrived()
        await super().on_event(event)

    def on_unmount(self) -> None:
        if self.workspace.table:
            self.workspace.table.close()
        self.workspace.live.worker.close()

    def get_key_display(self, binding: Binding) -> str:
        """A footer has little room, so it writes ctrl as ^."""
        return binding.key_display or help_text.key_name(binding.key).replace("ctrl+", "^")

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in help_text.own_bindings(screen):
            if not binding.action.startswith("view("):  # every view is listed below
                yield SystemCommand(
                    binding.tooltip or binding.description,
                    help_text.key_names(binding),
                    partial(self.run_action, binding.action, screen),
                )
        if isinstance(screen, MainScreen):
            from laya_tui.ui.views.catalogue import VIEWS

            for title, meaning, call in screen.commands():
                yield SystemCommand(title, meaning, partial(self.workspace.attempt, call))
            for name, view in VIEWS.items():
                yield SystemCommand(f"View: {name}", view.PURPOSE, partial(screen.action_view, name))
        yield SystemCommand(
            f"Use the {'light' if self.current_theme.dark else 'dark'} theme", "", self.action_toggle_theme
        )

    async def action_quit(self) -> None:
        try:
            self.workspace.open_file.keep_draft()
        except InputError as error:
            problem = f"Your changes are not saved, and no draft can be kept. {error}"
            Choice("Quit?", problem, ["Go back", "Quit and lose them"]).ask(
                self, lambda at: self.exit() if at else None
            )
        else:
            self.exit()

    def action_toggle_theme(self) -> None:
        self.theme = (theme.LIGHT if self.current_theme.dark else theme.DARK).name
        self.workspace.live.changed.publish(None)
        self.workspace.attempt(partial(preferences.save_theme, self.theme))

    def action_help(self) -> None:
        self.push_screen(Help(list(help_text.sections(self.screen))))

    def action_evaluate(self, page: str = "summary") -> None:
        """The report is on the open table, so a data set is asked for if there is none."""
        if self.workspace.table is None:
            self._main.data.choose(then=self.action_evaluate)
            return

        from laya_tui.runs.label_set import nouls_in_set
        from laya_tui.ui.evaluation.label_set_screen import LabelSetScreen
        from laya_tui.ui.evaluation.screen import EvaluationScreen

        workspace, table = self.workspace, self.workspace.table

        def open_report() -> None:
            self.push_screen(EvaluationScreen(workspace, table, self._main.data, page))

        table.follow()
        if page == "summary" and table.question in nouls_in_set(table.sheet, workspace.document.questions):
            self.push_screen(LabelSetScreen(workspace, table, open_report))
        else:
            open_report()

    def action_tune(self) -> None:
        """The screen stays installed, so that its result is still there after a look at some rows."""
        if self.workspace.table is None:
            self._main.data.choose(then=self.action_tune)
            return
        what = (
            f"The labelled rows of {self.workspace.table.sheet.dataset.path.name}, once for each way to ask,"
        )
        self.workspace.servers.confirm_rows(self.workspace.servers.pinned, what, self._start_tuning)

    def _start_tuning(self) -> None:
        from laya_tui.ui.tuning.screen import TuningScreen

        if not self.is_screen_installed("tuning"):
            self.install_screen(TuningScreen(self.workspace), "tuning")
        self.get_screen("tuning", TuningScreen).start()
        self.push_screen("tuning")
