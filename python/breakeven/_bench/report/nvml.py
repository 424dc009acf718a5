"""Reads a GPU's sensors through NVML, which comes with NVIDIA's driver. It changes nothing."""

import ctypes
import time
from dataclasses import dataclass
from typing import Any

from breakeven._bench.timing import AbsentError

SM_CLOCK, CORE_TEMPERATURE = 1, 0
# By their bits in NVML's reasons. Idling and clocks that were set on purpose are not throttling.
THROTTLING = {
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x20: "heat",
    0x40: "heat",
    0x80: "power brake",
}


@dataclass
class Reading:
    """A sensor that this GPU lacks reads None."""

    at_seconds: float
    millijoules: int | None = None
    milliwatts: int | None = None
    busy_percent: int | None = None
    megahertz: int | None = None
    celsius: int | None = None
    throttle_bits: int | None = None


def _bus_id(index: int) -> bytes:
    """NVML numbers GPUs in its own way, and ignores CUDA_VISIBLE_DEVICES."""
    driver = ctypes.CDLL("libcuda.so.1")
    device, text = ctypes.c_int(), ctypes.create_string_buffer(32)
    if (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), index)
        or driver.cuDeviceGetPCIBusId(text, len(text), device)
    ):
        raise AbsentError("the driver does not say where the GPU is")
    return text.value


class Sensors:
    def __init__(self, gpu: str) -> None:
        kind, _, index = gpu.partition(":")
        if kind != "cuda":
            raise AbsentError("NVML knows only NVIDIA's GPUs")
        try:
            self._library = ctypes.CDLL("libnvidia-ml.so.1")
            bus_id = _bus_id(int(index or 0))
        except OSError as error:
            raise AbsentError(f"NVML cannot be loaded: {error}") from error
        self._device = ctypes.c_void_p()
        find = self._library.nvmlDeviceGetHandleByPciBusId_v2
        if status := self._library.nvmlInit_v2() or find(bus_id, ctypes.byref(self._device)):
            raise AbsentError(f"NVML does not find the GPU: error {status}")

    def _get(self, name: str, kind: Any, *arguments: int) -> int | None:
        function = getattr(self._library, f"nvmlDeviceGet{name}", None)
        values = (kind * 2)()  # Utilisation is a pair, whose first is that of the cores.
        if function is None or function(self._device, *arguments, values) != 0:
            return None
        return int(values[0])

    def read(self) -> Reading:
        wide, narrow = ctypes.c_ulonglong, ctypes.c_uint
        millijoules = self._get("TotalEnergyConsumption", wide)
        return Reading(
            time.perf_counter(),
            millijoules,
            self._get("PowerUsage", narrow),
            self._get("UtilizationRates", narrow),
            self._get("ClockInfo", narrow, SM_CLOCK),
            self._get("Temperature", narrow, CORE_TEMPERATURE),
            self._get("CurrentClocksThrottleReasons", wide),
        )
