"""The arithmetic that our side can use on a GPU."""

import copy
from typing import NamedTuple

from bench.ours import Ours


class Mode(NamedTuple):
    name: str
    precision: str
    # How far a loss may be from the CPU's, as a share of it.
    tolerance: float
    tensor_cores: bool = False

    def of(self, ours: Ours) -> Ours:
        ours = copy.copy(ours)
        switch = {"ADAPBRIDGE_TENSOR_CORES": str(int(self.tensor_cores))}
        ours.environment = ours.environment | switch
        return ours


# Rounding may tip one of a sampler's predictions, which moves a loss by about a thousandth.
F32 = Mode("f32", "f32", 5e-3)
MIXED = Mode("mixed", "mixed", 2e-2)
TENSOR_CORES = Mode("mixed, on tensor cores", "mixed", 2e-2, tensor_cores=True)
