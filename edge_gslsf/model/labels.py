"""What a class label means."""


def is_healthy(label: object) -> bool:
    return str(label).strip().casefold() in ("normal", "healthy")
