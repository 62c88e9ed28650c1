"""A trained model: members that are averaged, and how their outputs become answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabtrain.data.encoder import Encoder
from tabtrain.data.inputs import BLOCK_ROWS
from tabtrain.data.target import Target
from tabtrain.machine import in_threads
from tabtrain.model.architecture import Architecture
from tabtrain.model.inference import run_networks
from tabtrain.model.outputs import decide, to_outputs
from tabtrain.model.scaler import Scaler

BLOCKS_PER_TASK = 16


@dataclass(frozen=True)
class Member:
    """One network, fitted on some rows."""

    scaler: Scaler
    weights: np.ndarray  # [architecture.size]
    # Raw output = network * stretch + shift. They undo the target's scaling or the class weights.
    stretch: np.ndarray  # [outputs]
    shift: np.ndarray


def average_raw(architecture: Architecture, members: Sequence[Member], x: np.ndarray) -> np.ndarray:
    """The members' mean raw output [rows, outputs] for encoded, unscaled rows."""
    total = np.zeros((len(x), architecture.outputs))

    def add_blocks(first: int) -> None:
        for start in range(first, min(len(x), first + BLOCK_ROWS * BLOCKS_PER_TASK), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            for member in members:
                raw = run_networks(architecture, member.weights[None], member.scaler(x[block]))
                total[block] += raw[0] * member.stretch + member.shift

    in_threads(add_blocks, range(0, len(x), BLOCK_ROWS * BLOCKS_PER_TASK))
    return total / len(members)


@dataclass(frozen=True)
class Predictor:
    target: Target
    encoder: Encoder
    architecture: Architecture
    members: tuple[Member, ...]
    temperature: float
    threshold: float | None

    def raw(self, encoded: np.ndarray) -> np.ndarray:
        return average_raw(self.architecture, self.members, encoded)

    def outputs(self, encoded: np.ndarray) -> np.ndarray:
        """Probabilities [rows, classes], or values [rows]."""
        return to_outputs(self.raw(encoded), self.target, self.temperature)

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        return decide(outputs, self.target, self.threshold)
