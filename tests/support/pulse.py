"""A real PortAudio input without hardware: the monitor of a private PulseAudio server's null sink."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

# In any other order, the server would mix the channels.
ALSA_ORDER = "front-left,front-right,rear-left,rear-right,front-center,lfe,side-left,side-right"


class Pulse:
    """Capture from `device`, at `rate`, is bit exact for what `play` is given on the 16-bit grid."""

    device = "rig"
    rate = 48_000

    def __init__(self, folder, channels=2):
        self.folder, self.channels = folder, channels
        self._server = None
        self._players = []
        address = f"unix:{folder}/socket"
        (folder / "alsa.conf").write_text(
            f'pcm.rig {{ type pulse server "{address}" device "rig.monitor" }}\n'
        )
        (folder / "client.conf").write_text("autospawn = no\n")
        self.environment = {
            "PULSE_SERVER": address,
            "PULSE_CLIENTCONFIG": f"{folder}/client.conf",
            "PULSE_COOKIE": f"{folder}/cookie",
            "ALSA_CONFIG_PATH": f"/usr/share/alsa/alsa.conf:{folder}/alsa.conf",
        }
        self._private = os.environ | self.environment | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}

    def start(self):
        """Start the server, or bring it back after `kill`."""
        (self.folder / "socket").unlink(missing_ok=True)
        sink = f"sink_name=rig rate={self.rate} channels={self.channels} format=s16le norewinds=1"
        sink += f" channel_map={','.join(ALSA_ORDER.split(',')[: self.channels])}"
        self._server = self._spawn(
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
            *("--disable-shm=yes", "--realtime=no", "--high-priority=no"),
            *("-L", f"module-null-sink {sink}"),
            *("-L", f"module-native-protocol-unix socket={self.folder}/socket auth-anonymous=1"),
        )
        while self._spawn("pactl", "info").wait(60):
            assert self._server.poll() is None, "PulseAudio did not start"
            time.sleep(0.05)

    def play(self, samples):
        """Start to play (frames,) on every channel, or (frames, channels). Returns the player's process."""
        frames = np.broadcast_to(samples.reshape(len(samples), -1), (len(samples), self.channels))
        path = self.folder / f"{len(self._players)}.raw"
        np.clip(np.round(frames * 32768), -32768, 32767).astype("<i2").tofile(path)
        layout = f"--rate={self.rate}", f"--channels={self.channels}", "--format=s16le"
        self._players.append(self._spawn("paplay", "--raw", "--no-remap", "--device=rig", *layout, path))
        return self._players[-1]

    def skip(self, seconds):
        """Lose this much signal, with no overflow flag."""
        self._spawn("pactl", "suspend-sink", "rig", "1").wait(60)
        time.sleep(seconds)
        self._spawn("pactl", "suspend-sink", "rig", "0").wait(60)

    def freeze(self):
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def kill(self):
        for process in filter(None, [self._server, *self._players]):
            process.kill()
            process.wait()

    def _spawn(self, *command):
        return subprocess.Popen(
            command, env=self._private, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )


@pytest.fixture
def pulse(monkeypatch):
    """A running `Pulse`, which this process and its children see."""
    # Not tmp_path: the path of a socket must be short.
    with tempfile.TemporaryDirectory() as folder:
        rig = Pulse(Path(folder))
        for name, value in rig.environment.items():
            monkeypatch.setenv(name, value)
        try:
            rig.start()
            yield rig
        finally:
            rig.kill()
