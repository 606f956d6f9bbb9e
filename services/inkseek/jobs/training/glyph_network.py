"""The glyph encoder's network and the loss that trains it."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkseek.engine.representations.glyph import FACING, IDENTITY, SIDE
from inkseek.jobs.training.layers import Convolution, Levels, Residual, export

_SCALE = 24
_MARGIN = 0.2


def glyph_network() -> nn.Sequential:
    """(batch, SIDE, SIDE) bytes to IDENTITY + FACING features."""
    return nn.Sequential(
        Levels(),
        _stage(1, 32, blocks=0, size=5),
        _stage(32, 64, blocks=1),
        _stage(64, 128, blocks=2),
        _stage(128, 256, blocks=1),
        nn.Flatten(),
        nn.Dropout(0.15),
        nn.Linear(256 * (SIDE // 16) ** 2, IDENTITY + FACING, bias=False),
        nn.BatchNorm1d(IDENTITY + FACING),
    )


def export_encoder(network: nn.Sequential, folder: Path) -> None:
    export(network, SIDE, folder / "encoder.onnx", features=network)


class MarginLoss(nn.Module):
    """Identity features must name the character, and facing features also whether it was mirrored.

    Class 2c is character c as written, and class 2c + 1 is its mirror image.
    """

    def __init__(self, network: nn.Sequential, centres: Tensor) -> None:
        """`centres` holds the features that each class starts from."""
        super().__init__()
        self.network = network
        self.identities = nn.Parameter((centres[::2, :IDENTITY] + centres[1::2, :IDENTITY]) / 2)
        self.facings = nn.Parameter(centres[:, IDENTITY:].clone())

    def forward(self, squares: Tensor, classes: Tensor) -> Tensor:
        identity, facing = self.network(squares).float().split([IDENTITY, FACING], dim=1)
        character_loss = _cosine_margin(identity, self.identities, classes // 2, _MARGIN)
        return character_loss + 0.3 * _cosine_margin(facing, self.facings, classes, 0)

    def optimisers(self, pace: float) -> list[torch.optim.Optimizer]:
        """`pace` scales the network's learning rates: 1 trains from scratch."""
        matrices = [weight for weight in self.network.parameters() if weight.ndim == 2]
        gains = [weight for weight in self.network.parameters() if weight.ndim != 2]
        rest: list[dict[str, Any]] = [
            {"params": gains, "lr": 0.004 * pace},
            {"params": [self.identities, self.facings]},
        ]
        return [
            torch.optim.Muon(matrices, lr=0.012 * pace, weight_decay=0.06, momentum=0.9, ns_steps=3),
            torch.optim.AdamW(rest, lr=0.004, weight_decay=0.02, fused=True),
        ]


def _cosine_margin(features: Tensor, centres: Tensor, classes: Tensor, margin: float) -> Tensor:
    """Cross-entropy over cosines to the centres, where the right one must win by a margin."""
    logits = ((_SCALE * functional.normalize(features)) @ functional.normalize(centres).T).float()
    logits = logits.scatter_add(1, classes[:, None], logits.new_full((len(classes), 1), -_SCALE * margin))
    return functional.cross_entropy(logits, classes)


def _stage(inputs: int, outputs: int, blocks: int, size: int = 3) -> nn.Module:
    stage = nn.Sequential(Convolution(inputs, outputs, 2, size), nn.BatchNorm2d(outputs), nn.ReLU(True))
    for _ in range(blocks):
        first, second = nn.BatchNorm2d(outputs), nn.BatchNorm2d(outputs)
        nn.init.constant_(second.weight, 0.3)
        block = Convolution(outputs, outputs), first, nn.ReLU(True), Convolution(outputs, outputs), second
        stage.extend([Residual(*block), nn.ReLU(True)])
    return stage
