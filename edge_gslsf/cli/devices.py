"""`edge-gslsf devices`"""

import json
import sys

from edge_gslsf.cli.options import AsJson
from edge_gslsf.cli.output import complain, print_table

DRIVERS = ("soundcard", "mcc172", "nidaqmx") if sys.platform == "linux" else ("soundcard", "nidaqmx")


def devices(as_json: AsJson = False) -> None:
    """List the sound cards and DAQs that can be a source."""
    from concurrent.futures import ThreadPoolExecutor

    from edge_gslsf.sources.capture import list_devices
    from edge_gslsf.sources.events import SourceError

    with ThreadPoolExecutor() as pool:
        searches = {driver: pool.submit(list_devices, driver) for driver in DRIVERS}
    found = []
    for driver, search in searches.items():
        try:
            found += [(driver, device) for device in search.result()]
        except SourceError as error:
            complain("note", f"{driver} inputs are not listed: {error}")

    if as_json:
        listed = [
            {"type": driver, key: value, "channels": channels, "description": description}
            for driver, (key, value, channels, description) in found
        ]
        print(json.dumps(listed))
    elif found:
        rows = [
            (driver, f"{key} = {json.dumps(value, ensure_ascii=False)}", channels, description)
            for driver, (key, value, channels, description) in found
        ]
        print_table(("type", "setting", "channels", "description"), rows)
    else:
        permission = (
            "this user is in the group 'audio'"
            if sys.platform == "linux"
            else "programs may use the microphone"
        )
        print(f"No input was found. Check the cable, and that {permission}.")
