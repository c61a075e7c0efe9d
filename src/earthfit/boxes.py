"""A box of latitude and longitude, as users type it."""

from typing import Any, NamedTuple, Self

_BANDS = {"nh": "0,90,0,360", "sh": "-90,0,0,360", "tropics": "-23.5,23.5,0,360"}


class Box(NamedTuple):
    """Edges in degrees. A box runs eastwards from its western edge, so it may cross the date line.

    >>> box = Box.parse("50, 60, 170, -170")
    >>> box.holds(55, -175), box.holds(55, 185), box.holds(55, 0)
    (True, True, False)
    """

    south: float
    north: float
    west: float
    east: float

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read NH, SH, tropics or south,north,west,east, or raise a ValueError that says so."""
        advice = "write south,north,west,east in degrees, like 50,60,-5,10, or NH, SH or tropics"
        try:
            south, north, west, east = map(float, _BANDS.get(text.lower(), text).split(","))
        except ValueError:
            raise ValueError(advice) from None
        if not (-90 <= south <= north <= 90 and abs(west) + abs(east) <= 720):
            raise ValueError(advice)
        return cls(south, north, west, east)

    def holds(self, latitude: Any, longitude: Any) -> Any:
        """Tell which points lie inside, for numbers or arrays."""
        width = 360 if self.east - self.west >= 360 else (self.east - self.west) % 360
        across = (longitude - self.west) % 360 <= width
        return (self.south <= latitude) & (latitude <= self.north) & across
