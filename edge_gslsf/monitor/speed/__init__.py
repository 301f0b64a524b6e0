"""The shaft's speed and angle: from its lines in the vibration, from a tachometer, or as the plant says."""
