"""The MCC 172 HAT for the Raspberry Pi, in volts."""

import time
from array import array
from collections.abc import Iterator

import daqhats

from edge_gslsf.sources.drivers import BUFFER_SECONDS, IEPE_SETTLING, READ_SECONDS, Capture, Device, Layout


def devices() -> Iterator[Device]:
    for hat in daqhats.hat_list(daqhats.HatIDs.MCC_172):
        yield Device("address", hat.address, daqhats.mcc172.info().NUM_AI_CHANNELS, hat.product_name)


def capture(address: int, rate: float, iepe: bool, wanted: list[int], **_: object) -> Capture:
    hat = daqhats.mcc172(address)
    # A process that was killed leaves the board scanning, and a scanning board refuses new settings.
    hat.a_in_scan_stop()
    try:
        for channel in range(hat.info().NUM_AI_CHANNELS):
            hat.iepe_config_write(channel, int(iepe and channel + 1 in wanted))
        hat.a_in_clock_config_write(daqhats.SourceType.LOCAL, rate)
        while not (clock := hat.a_in_clock_config_read()).synchronized:
            time.sleep(0.005)
        rate = clock.sample_rate_per_channel
        time.sleep(iepe * IEPE_SETTLING)

        mask = sum(1 << number - 1 for number in wanted)
        hat.a_in_scan_start(mask, round(BUFFER_SECONDS * rate), daqhats.OptionFlags.CONTINUOUS)
        yield Layout(rate, "f32le", wanted, hat.info().AI_MAX_RANGE)
        while True:
            scan = hat.a_in_scan_read(round(READ_SECONDS * rate), BUFFER_SECONDS)
            # Either overrun ends the scan for good.
            if scan.hardware_overrun or scan.buffer_overrun:
                kind = "hardware" if scan.hardware_overrun else "buffer"
                raise OSError(f"{kind} overrun on the MCC 172; if it recurs, lower `rate` or the Pi's load")
            if scan.timeout or not scan.running:
                raise OSError("the MCC 172 has stopped scanning")
            yield array("f", scan.data).tobytes(), False
    finally:
        hat.a_in_scan_stop()
        hat.a_in_scan_cleanup()
        for number in wanted:
            hat.iepe_config_write(number - 1, 0)
