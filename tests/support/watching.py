"""A point as the daemon runs it, without the daemon: a monitor, its alarms and perhaps a learner."""

import msgspec
import numpy as np

from edge_gslsf.model.healthy import healthy_model
from edge_gslsf.monitor.alarms import Alarms, AlarmState
from edge_gslsf.monitor.baseline_draft import learn_baseline
from edge_gslsf.monitor.learning import Learner
from edge_gslsf.monitor.settings import AlarmSettings
from edge_gslsf.monitor.stream import Monitor


def verdicts_on(signal, rate, model=None, **options):
    monitor = Monitor(rate, model=model, **options)
    return monitor.feed(signal) + monitor.finish()


def baseline_model(recordings, rate, **options):
    learnt = learn_baseline(verdicts_on(each, rate, **options) for each in recordings)
    return healthy_model(rate, options.get("unit"), learnt.baseline)


def noise(seconds, rate, rms, seed=0):
    return np.random.default_rng(seed).standard_normal(round(seconds * rate), np.float32) * rms


class Watch:
    def __init__(self, rate, model=None, learn_for=0, **options):
        self.rate, self.model, self.learn_for, self.options = rate, model, learn_for, options
        self.alarms, self.learner = Alarms(AlarmSettings()), None
        self.verdicts, self.events = [], []
        self.restart()

    def restart(self):
        """Keep only what the daemon keeps on disk."""
        state = msgspec.json.decode(msgspec.json.encode(self.alarms.state), type=AlarmState)
        self.alarms = Alarms(AlarmSettings(), state)
        self.monitor = Monitor(self.rate, model=self.model, **self.options)
        if self.learn_for:
            saved = self.learner and self.learner.to_bytes()
            self.learner = Learner(self.monitor.format, self.learn_for, self.model, saved)
            self.use_learnt_model()

    def relearn(self):
        self.events += self.alarms.end("The bearing was replaced.")
        self.learner = Learner(self.monitor.format, self.learn_for, self.learner.model)
        self.use_learnt_model()

    def use_learnt_model(self):
        self.monitor.set_model(self.learner.model)
        self.monitor.learning = not self.learner.done

    def hear(self, *signals):
        """The verdicts on these signals."""
        before, signal = len(self.verdicts), np.concatenate(signals)
        for start in range(0, len(signal), self.rate):
            for verdict in self.monitor.feed(signal[start : start + self.rate]):
                self.verdicts.append(verdict)
                self.events += self.alarms.update(verdict)
                if self.learner and self.learner.add(verdict, alarmed=self.alarms.faulty):
                    self.use_learnt_model()
        return self.verdicts[before:]

    @property
    def alerts(self):
        return [f"{event.event} {event.state}" for event in self.events]


def states(verdicts):
    return {verdict.state for verdict in verdicts}


def kinds(verdict):
    return [finding.kind for finding in verdict.findings]
