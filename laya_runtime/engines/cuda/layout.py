"""Give buffers their places within one block of memory."""

from collections import defaultdict
from collections.abc import Iterable

from laya_runtime.engines.cuda.plan import Plan
from laya_runtime.engines.cuda.steps import Buffer, Launch
from laya_runtime.tokens.packing import round_up

_ALIGNMENT = 256


class Layout:
    def __init__(self) -> None:
        self.offsets: dict[Buffer, int] = {}
        self.nbytes = 0

    def append(self, buffer: Buffer, alignment: int = _ALIGNMENT) -> None:
        self.offsets[buffer] = round_up(self.nbytes, alignment)
        self.nbytes = self.offsets[buffer] + buffer.nbytes

    def addresses(self, base: int) -> dict[Buffer, int]:
        return {buffer: base + offset for buffer, offset in self.offsets.items()}


def side_by_side(buffers: Iterable[Buffer]) -> Layout:
    layout = Layout()
    for buffer in buffers:
        layout.append(buffer)
    return layout


def of_plan(plan: Plan) -> Layout:
    """Place the inputs end to end, and then the activations.

    An activation takes the place of one that is no longer needed, so all layers work in the same few
    buffers, which stay in the GPU's cache.
    """
    layout = Layout()
    for buffer in plan.inputs:
        layout.append(buffer, alignment=1)
    last_steps = {buffer: step for step in plan.steps for buffer in _buffers(step)}
    activations: set[Buffer] = set()
    free_by_size: dict[int, list[int]] = defaultdict(list)
    for step in plan.steps:
        for out in _outputs(step):
            if out in activations or out is plan.results:
                continue
            activations.add(out)
            if free := free_by_size[out.nbytes]:
                layout.offsets[out] = free.pop()
            else:
                layout.append(out)
        for buffer in _buffers(step):
            if buffer in activations and last_steps[buffer] is step:
                free_by_size[buffer.nbytes].append(layout.offsets[buffer])
    return layout


def _outputs(step: Launch) -> list[Buffer]:
    return [buffer for name in ("out", "exact_out") if (buffer := getattr(step.arguments, name, None))]


def _buffers(step: Launch) -> list[Buffer]:
    return [value for value in dict.fromkeys(step.arguments) if isinstance(value, Buffer)]
