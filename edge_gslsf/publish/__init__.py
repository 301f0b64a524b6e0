"""Getting alerts, states and trends to a broker: the outbox, JSON topics and Sparkplug B."""
