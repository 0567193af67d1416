from collections.abc import Iterable
from typing import Any

from hone.kernel_tuner.observers.nvml import EnergyCounter


class PMTObserver(EnergyCounter):
    """Only PMT's meter for NVIDIA's GPUs, which Hone reads without PMT."""

    def __init__(
        self, observable: str | Iterable[Any], use_continuous_observer: bool = False, continuous_duration: float = 1
    ) -> None:
        listed = [observable] if isinstance(observable, str) else observable
        meters = [item if isinstance(item, str) else item[0] for item in listed]
        if others := [meter for meter in meters if meter not in ("nvidia", "nvml")]:
            raise NotImplementedError(f"PMTObserver: Hone reads the meter 'nvidia' alone, not '{others[0]}'")
        kinds = {"energy": "energy_j", "power": "power_w"}
        super().__init__({f"{meter}_{kind}": own for meter in meters for kind, own in kinds.items()})
