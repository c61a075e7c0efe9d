"""Tell whether a record lies in a region."""

from collections.abc import Callable, Sequence

from earthfit.boxes import Box
from earthfit.errors import InputError
from earthfit.io.text import key
from earthfit.paleo.records import Record


def region_test(region: str, records: Sequence[Record]) -> Callable[[Record], bool]:
    """Build the test for a latitude band, a region that the records name, or a box."""
    named = sorted({record.region for record in records} - {""})
    if key(region) in map(key, named):
        return lambda record: key(record.region) == key(region)
    try:
        box = Box.parse(region)
    except ValueError:
        choices = ", ".join(["NH", "SH", "tropics", *named])
        raise InputError(
            f"--region {region!r} is not one of {choices}, nor a box in degrees as "
            "south,north,west,east (such as 30,90,-80,40)."
        ) from None
    return lambda record: bool(box.holds(record.latitude, record.longitude))
