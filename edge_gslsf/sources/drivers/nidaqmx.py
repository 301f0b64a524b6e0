"""The NI 9234 and other NI-DAQmx inputs, in volts."""

from collections.abc import Iterator

import nidaqmx
import numpy as np
from nidaqmx.constants import AcquisitionType, Coupling, ExcitationSource
from nidaqmx.error_codes import DAQmxErrors
from nidaqmx.stream_readers import AnalogMultiChannelReader

from edge_gslsf.sources.drivers import (
    BUFFER_SECONDS,
    IEPE_SETTLING,
    READ_SECONDS,
    Capture,
    CaptureFormat,
    Device,
    just_read,
)

OVERRUNS = (
    DAQmxErrors.SAMPLES_NO_LONGER_AVAILABLE,
    DAQmxErrors.INPUT_FIFO_OVERFLOW,
    DAQmxErrors.INPUT_FIFO_OVERFLOW_2,
    DAQmxErrors.INPUT_FIFO_OVERFLOW_3,
)


def devices() -> Iterator[Device]:
    for device in nidaqmx.system.System.local().devices:
        if count := len(device.ai_physical_chans):
            yield Device("device", device.name, count, device.product_type)


def count_channels(device: str, **_: object) -> Iterator[int]:
    yield len(nidaqmx.system.Device(device).ai_physical_chans)


def capture(
    device: str, rate: float, iepe: bool, wanted: list[int], sensors: list[int], **_: object
) -> Capture:
    module = nidaqmx.system.Device(device)
    names = module.ai_physical_chans.channel_names
    if wanted[-1] > len(names):
        raise ValueError(f"{device} has no channel {wanted[-1]}; it has {len(names)} analog inputs")
    # Modules differ in their currents: 2 mA on some, 4 mA on others.
    currents = [amperes for amperes in module.ai_current_int_excit_discrete_vals if amperes] if iepe else []
    if iepe and not currents:
        raise ValueError(f"{device} cannot power an IEPE sensor; use a conditioner, and set iepe = false")
    widest = max(module.ai_voltage_rngs)

    with nidaqmx.Task() as task:
        for number in wanted:
            channel = task.ai_channels.add_ai_voltage_chan(names[number - 1], min_val=-widest, max_val=widest)
            if iepe and number in sensors:
                channel.ai_coupling = Coupling.AC
                channel.ai_excit_src = ExcitationSource.INTERNAL
                channel.ai_excit_val = min(currents)
        task.timing.cfg_samp_clk_timing(
            rate, sample_mode=AcquisitionType.CONTINUOUS, samps_per_chan=round(BUFFER_SECONDS * rate)
        )
        task.start()
        rate = task.timing.samp_clk_rate
        reader = AnalogMultiChannelReader(task.in_stream)
        volts = np.empty((len(wanted), round(READ_SECONDS * rate)))

        def read() -> bytes:
            try:
                reader.read_many_sample(volts, volts.shape[1])
            except nidaqmx.DaqError as error:
                if error.error_type not in OVERRUNS:
                    raise
                raise OSError(f"overrun on {device}; if it recurs, lower `rate` or the load") from error
            return volts.T.astype("<f4").tobytes()

        for _read in range(round(iepe * IEPE_SETTLING / READ_SECONDS)):
            read()
        yield CaptureFormat(rate, "f32le", wanted, channel.ai_max)
        while True:
            yield just_read(read())
