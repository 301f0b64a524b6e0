"""Loaded by capture processes in tests. The vendors' Python packages are real; the layer below is faked.

The folder FAKE_DAQ is the hardware: a test writes a `fault` there, and reads the board's `state`.
Input `n`, counted from 0, carries a ramp of `n + frame / 10^6` volts.
"""

import json
import os
import signal
import socket
import sys
import time
from pathlib import Path
from types import SimpleNamespace

FOLDER = Path(os.environ["FAKE_DAQ"])


def fault():
    """The present fault. Those that any native library can have take effect here."""
    name = (FOLDER / "fault").read_text() if (FOLDER / "fault").exists() else None
    if name == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        (FOLDER / "hung").touch()
        time.sleep(600)
    return name


def state(**changes):
    path = FOLDER / "state"
    values = (json.loads(path.read_text()) if path.exists() else {}) | changes
    if changes:
        (FOLDER / "draft").write_text(json.dumps(values))
        (FOLDER / "draft").replace(path)
    return values


def volts(channel, frame):
    return channel + frame % 500_000 / 1e6


class Mcc172Library:
    """libdaqhats, as lib/mcc172.c behaves. Results: 0 success, -2 busy, -7 no answer."""

    def open(self, address):
        print("Warning - using factory EEPROM default values", flush=True)
        return -7 if fault() == "absent" or address != 3 else 0

    def iepe_config_write(self, _, channel, mode):
        if state().get("scanning"):
            return -2
        state(**{f"iepe{channel}": mode})
        return 0

    def a_in_clock_config_write(self, _, source, rate):
        self.rate, self.polls = 51_200 / min(max(int(51_200 / rate + 0.5), 1), 256), 0
        return -2 if state().get("scanning") else 0

    def a_in_clock_config_read(self, _, source, rate, synchronised):
        self.polls += 1
        rate._obj.value, synchronised._obj.value = (self.rate, 1) if self.polls > 2 else (0, 0)
        return 0

    def a_in_scan_start(self, _, mask, size, options):
        assert options == 0x10, "not a continuous scan"
        self.channels = [channel for channel in (0, 1) if mask >> channel & 1]
        self.started, self.taken = time.monotonic(), 0
        state(scanning=True, allocated=True)
        return 0

    def a_in_scan_channel_count(self, _):
        return len(self.channels)

    def a_in_scan_status(self, _, status, available):
        available._obj.value = int((time.monotonic() - self.started) * self.rate) - self.taken
        return 0

    def a_in_scan_read(self, _, status, count, timeout, buffer, size, read):
        status._obj.value = {"hardware overrun": 0b101, "buffer overrun": 0b110}.get(fault(), 0b1100)
        frames = range(self.taken, self.taken + count)
        buffer[:] = [volts(channel, frame) for frame in frames for channel in self.channels]
        read._obj.value, self.taken = count, frames.stop
        return 0

    def a_in_scan_stop(self, _):
        state(scanning=False)
        return 0

    def a_in_scan_cleanup(self, _):
        state(allocated=False)
        return 0

    def close(self, _):
        return 0


def fake_daqhats():
    import daqhats.hats

    library = Mcc172Library()

    def hat_list(_, boards):
        if boards:
            boards[0].address, boards[0].id, boards[0].product_name = 3, 0x145, b"MCC 172 IEPE HAT"
        return 1

    class Functions(SimpleNamespace):
        def __getattr__(self, name):
            method = getattr(library, name.removeprefix("mcc172_"), lambda *_: 0)
            return lambda *arguments: method(*arguments)

    daqhats.hats._load_daqhats_library = lambda: Functions(hat_list=hat_list)

    class Socket(socket.socket):
        """Each test's board has its own claim."""

        def bind(self, name):
            super().bind(f"{name}-{FOLDER.stat().st_ino}")

    socket.socket = Socket


class Daqmx:
    """An NI 9234 called Mod1 in a chassis, behind the interpreter through which nidaqmx calls the driver."""

    def __init__(self):
        self.channels, self.taken = [], 0

    def get_system_info_attribute_string(self, _):
        return "Chassis, Mod1"

    def get_device_attribute_string(self, name, attribute):
        if name not in ("Chassis", "Mod1") or fault() == "absent":
            raise nidaqmx.DaqError("Device identifier is invalid.", -200220)
        return {0x231E: "Mod1/ai0:3" if name == "Mod1" else "", 0x631: "NI 9234"}[attribute]

    def get_device_attribute_double_array(self, _, attribute):
        return {0x2990: [-5.0, 5.0], 0x29CB: [0.0, 0.002]}[attribute]

    def create_task(self, _):
        return 1, True

    def get_task_attribute_string(self, *_):
        return "task"

    def create_ai_voltage_chan(self, _, name, alias, terminal, lowest, highest, units, scale):
        assert (lowest, highest, units) == (-5, 5, nidaqmx.constants.VoltageUnits.VOLTS.value)
        self.channels.append(int(name.removeprefix("Mod1/ai")))

    def internal_get_last_created_chan(self):
        return f"ai{self.channels[-1]}"

    def set_chan_attribute_double(self, _, channel, attribute, value):
        name = {0x17F4: "excitation", 0x17F5: "current", 0x64: "coupling"}[attribute]
        state(**{f"{channel} {name}": value})

    set_chan_attribute_int32 = set_chan_attribute_double

    def get_chan_attribute_double(self, _, channel, attribute):
        return {0x17DD: 5.0}[attribute]

    def cfg_samp_clk_timing(self, _, rate, source, edge, mode, size):
        assert mode == nidaqmx.constants.AcquisitionType.CONTINUOUS.value
        self.rate = 51_200 / min(int(51_200 / rate), 31)

    def get_timing_attribute_double(self, _, attribute):
        return {0x1344: self.rate}[attribute]

    def start_task(self, _):
        self.started = time.monotonic()
        state(scanning=True)

    def get_read_attribute_uint32(self, _, attribute):
        return {0x217B: len(self.channels)}[attribute]

    def read_analog_f64(self, _, count, timeout, fill_mode, array):
        if fault() == "buffer overrun":
            raise nidaqmx.errors.DaqReadError("The application is not able to keep up.", -200279, 0)
        frames = range(self.taken, self.taken + count)
        time.sleep(max(0, self.started + frames.stop / self.rate - time.monotonic()))
        array[:] = [[volts(channel, frame) for frame in frames] for channel in self.channels]
        self.taken = frames.stop
        return array, count

    def clear_task(self, _):
        state(scanning=False)


if "mcc172" in sys.orig_argv:
    fake_daqhats()
elif "nidaqmx" in sys.orig_argv:
    import nidaqmx._library_interpreter

    nidaqmx._library_interpreter.LibraryInterpreter = Daqmx
