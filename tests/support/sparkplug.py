"""A Sparkplug host that decodes with pysparkplug, and holds each transcript to the session rules."""

import pysparkplug
import pytest
from pysparkplug._protobuf import Payload

from tests.support.broker import wait_until

DECODERS = {
    verb.upper(): getattr(pysparkplug, verb)
    for verb in ("NBirth", "DBirth", "NData", "DData", "NDeath", "DDeath")
}


class Heard:
    def __init__(self, message):
        _, _, self.verb, _, *device = message.topic.split("/")
        self.device, self.qos = "".join(device), message.qos
        self.raw = Payload.FromString(message.payload)
        decoded = DECODERS[self.verb].decode(message.payload)
        tags = [decoded.bd_seq_metric] if self.verb == "NDEATH" else getattr(decoded, "metrics", [])
        self.tags = {tag.name: tag for tag in tags}
        self.values = {name: tag.value for name, tag in self.tags.items()}
        self.historical = {tag.is_historical for tag in self.tags.values()} == {True}

    def quality(self, name):
        (properties,) = [tag.properties for tag in self.raw.metrics if tag.name == name]
        assert (properties.keys, properties.values[0].type) == (["Quality"], 3)
        return properties.values[0].int_value


class Host:
    def __init__(self, subscriber):
        self.subscriber = subscriber

    def heard(self, verb="+", having=None):
        messages = self.subscriber.on(f"spBv1.0/plant/{verb}/line/#")
        found = [Heard(message) for message in messages if "/NCMD/" not in message.topic]
        return [each for each in found if having is None or having in each.tags]

    def wait(self, verb, count=1, having=None):
        return wait_until(lambda: len(found := self.heard(verb, having)) >= count and found)

    def command(self, name, value):
        tag = pysparkplug.Metric(1, name, pysparkplug.DataType.BOOLEAN, value=value)
        self.subscriber.publish("spBv1.0/plant/NCMD/line", pysparkplug.NCmd(1, (tag,)).encode())

    def say(self, online, timestamp):
        body = pysparkplug.State(timestamp, online).encode()
        self.subscriber.publish("spBv1.0/STATE/scada", body, retain=True)

    def check_session_rules(self):
        declared, seq, in_births = None, None, False
        for message in self.heard():
            assert all(tag.timestamp for tag in message.tags.values())
            if message.verb == "NDEATH":
                assert (message.qos, message.raw.HasField("seq"), list(message.tags)) == (1, False, ["bdSeq"])
                declared = None
                continue
            if message.verb == "NBIRTH":
                declared, seq, in_births = {}, 0, True
                assert message.values["Node Control/Rebirth"] is False
                assert message.tags["bdSeq"].datatype == pysparkplug.DataType.INT64
            assert (message.qos, message.raw.HasField("seq"), message.raw.seq) == (0, True, seq)
            seq = (seq + 1) % 256
            types = {name: tag.datatype for name, tag in message.tags.items()}
            if message.verb.endswith("BIRTH"):
                assert in_births
                assert not any(tag.is_historical or tag.alias for tag in message.tags.values())
                declared[message.device] = types
            else:
                in_births = False
                assert types.items() <= declared[message.device].items()


@pytest.fixture
def host(subscriber):
    host = Host(subscriber)
    yield host
    host.check_session_rules()
