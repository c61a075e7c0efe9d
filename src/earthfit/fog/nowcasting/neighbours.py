"""The stations around the one that is forecast for."""

from collections.abc import Iterable, Sequence

from earthfit.errors import InputError
from earthfit.fog.station import Station, station_key
from earthfit.io.inputs import Inputs
from earthfit.report.wording import capitalised

MOST_NEIGHBOURS = 12


def recorded(each: Sequence[Inputs]) -> dict[str, Inputs]:
    """Return the neighbours as a run records them."""
    return {"neighbour": Inputs.joined(each)} if each else {}


def require_one_clock(stations: Iterable[Station]) -> None:
    """Refuse a mix of UTC and unknown times, in which one station could tell another's future."""
    by_kind = {station.zoned: station for station in stations}
    if len(by_kind) > 1:
        raise InputError(
            f"The times of {by_kind[False].label} carry no zone, but those of "
            f"{by_kind[True].label} do, so they cannot be put on one clock. Pass --clock utc, or "
            "--utc-offset HOURS if they are local."
        )


def usable(station: Station, given: Iterable[Station], training: Station) -> dict[str, Station]:
    """Return the neighbours by name. Files of several stations may include the station itself."""
    own = station_key(station.name)
    neighbours = {other.name: other for other in given if station_key(other.name) != own}
    if len(neighbours) > MOST_NEIGHBOURS:
        raise InputError(
            f"--neighbour holds {len(neighbours)} stations, and the limit is {MOST_NEIGHBOURS}. "
            "Give the nearest few."
        )
    require_one_clock([station, *neighbours.values()])
    trained = training.hours.index
    for other in neighbours.values():
        if not other.hours.index.to_series().between(trained[0], trained[-1]).any():
            raise InputError(
                f"{capitalised(other.label)} has no report in the training period, "
                f"{trained[0]:%Y-%m-%d} to {trained[-1]:%Y-%m-%d}, so nothing can be learned from "
                "it. Leave it out of --neighbour."
            )
    return neighbours
