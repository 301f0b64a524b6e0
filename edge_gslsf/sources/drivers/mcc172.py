"""The MCC 172 HAT for the Raspberry Pi, in volts."""

import socket
import time
from array import array
from collections.abc import Iterator

import daqhats

from edge_gslsf.sources.drivers import (
    BUFFER_SECONDS,
    IEPE_SETTLING,
    READ_SECONDS,
    Capture,
    CaptureFormat,
    Device,
    just_read,
)


def devices() -> Iterator[Device]:
    for hat in daqhats.hat_list(daqhats.HatIDs.MCC_172):
        yield Device("address", hat.address, daqhats.mcc172.info().NUM_AI_CHANNELS, hat.product_name)


def count_channels(**_: object) -> Iterator[int]:
    yield daqhats.mcc172.info().NUM_AI_CHANNELS


def capture(
    address: int, rate: float, iepe: bool, wanted: list[int], sensors: list[int], **_: object
) -> Capture:
    # The library lets two processes take each other's samples. This claim ends with ours, however it ends.
    with socket.socket(socket.AF_UNIX) as claim:
        try:
            claim.bind(f"\0edge-gslsf-mcc172-{address}")
        except OSError as error:
            raise OSError(f"the MCC 172 at address {address} is in use; stop the daemon first") from error
        yield from _scan(daqhats.mcc172(address), rate, wanted, powered=sensors if iepe else [])


def _scan(hat: daqhats.mcc172, rate: float, wanted: list[int], powered: list[int]) -> Capture:
    # A process that was killed leaves the board scanning, and a scanning board refuses new settings.
    hat.a_in_scan_stop()
    try:
        for channel in range(hat.info().NUM_AI_CHANNELS):
            hat.iepe_config_write(channel, int(channel + 1 in powered))
        hat.a_in_clock_config_write(daqhats.SourceType.LOCAL, rate)
        while not (clock := hat.a_in_clock_config_read()).synchronized:
            time.sleep(0.005)
        rate = clock.sample_rate_per_channel
        time.sleep(IEPE_SETTLING if powered else 0)

        mask = sum(1 << number - 1 for number in wanted)
        hat.a_in_scan_start(mask, round(BUFFER_SECONDS * rate), daqhats.OptionFlags.CONTINUOUS)
        yield CaptureFormat(rate, "f32le", wanted, hat.info().AI_MAX_RANGE)
        while True:
            # A read that waits polls ten thousand times a second, so sleep and take what is there.
            time.sleep(READ_SECONDS)
            scan = hat.a_in_scan_read(-1, 0)
            # Either overrun ends the scan for good.
            if scan.hardware_overrun or scan.buffer_overrun:
                kind = "hardware" if scan.hardware_overrun else "buffer"
                raise OSError(f"{kind} overrun on the MCC 172; if it recurs, lower `rate` or the Pi's load")
            if not scan.running:
                raise OSError("the MCC 172 has stopped scanning")
            if scan.data:
                yield just_read(array("f", scan.data).tobytes())
    finally:
        hat.a_in_scan_stop()
        hat.a_in_scan_cleanup()
        for number in powered:
            hat.iepe_config_write(number - 1, 0)
