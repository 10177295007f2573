"""The weights that a plan reads, and the steps that make them from the checkpoint's tensors."""

from laya_runtime.checkpoints.weights import Weights
from laya_runtime.engines.cuda.steps import WARP, Activation, Buffer, Fold, Launch
from laya_runtime.engines.cuda.tiling import SPAN
from laya_runtime.tokens.packing import round_up


class HeldWeights:
    """Each buffer is made when a plan first asks for it. Plans of every length ask for the same ones."""

    def __init__(self, parameters: Weights) -> None:
        self.parameters = parameters
        self.unchanged: dict[str, Buffer] = {}
        """The small tensors, which are held as they are stored."""
        self.folds: dict[str, Fold] = {}
        """The linear layers, by the name of their weight. Only the folded copy is held."""

    def tensor(self, name: str) -> Buffer:
        if name not in self.unchanged:
            *_, width = self.parameters[name].shape
            self.unchanged[name] = Buffer(self.parameters[name].size // width, width)
        return self.unchanged[name]

    def _optional(self, name: str) -> Buffer | None:
        return self.tensor(name) if name in self.parameters else None

    def layer(self, name: str, inputs: int, norm: str | None, activation: Activation, head: int) -> Fold:
        """Give a linear layer with the norm before it folded in, and its outputs padded to a whole tile."""
        key = f"{name}.weight"
        if key not in self.folds:
            stored_outputs, stored_inputs = self.parameters[key].shape
            outputs = round_up(stored_outputs, SPAN)
            self.folds[key] = Fold(
                stored_weight=Buffer(stored_outputs, stored_inputs),
                stored_bias=self._optional(f"{name}.bias"),
                norm_scale=self.tensor(f"{norm}.weight") if norm else None,
                norm_shift=self._optional(f"{norm}.bias") if norm else None,
                weight=Buffer(outputs, inputs),
                bias=Buffer(1, outputs, item_bytes=4),
                stored_outputs=stored_outputs,
                stored_inputs=stored_inputs,
                outputs=outputs,
                inputs=inputs,
                activation=activation,
                head=head,
            )
        return self.folds[key]

    def buffers(self) -> list[Buffer]:
        folded = [buffer for fold in self.folds.values() for buffer in (fold.weight, fold.bias)]
        return [*self.unchanged.values(), *folded]


def fold_launch(fold: Fold) -> Launch:
    return Launch("fold", fold, (fold.outputs, 1), WARP)
