"""The views, in tab order."""

from laya_tui.ui.views.cases import CasesView
from laya_tui.ui.views.history import HistoryView
from laya_tui.ui.views.lint import LintView
from laya_tui.ui.views.probes import SensitivityView, WindowsView
from laya_tui.ui.views.read import ReadView
from laya_tui.ui.views.router import RouterView
from laya_tui.ui.views.similar import SimilarView
from laya_tui.ui.views.stability import StabilityView
from laya_tui.ui.views.view import View

_IN_ORDER = (
    ReadView,
    StabilityView,
    LintView,
    SensitivityView,
    WindowsView,
    CasesView,
    HistoryView,
    RouterView,
    SimilarView,
)
VIEWS: dict[str, type[View]] = {view.TITLE: view for view in _IN_ORDER}
