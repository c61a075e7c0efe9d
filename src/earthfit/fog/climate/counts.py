"""Hours of fog and dense fog, by time and by weather."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, ratio
from earthfit.fog.census import Census, is_fog
from earthfit.fog.options import FOG_VISIBILITY
from earthfit.fog.station import HOUR, Station, stamped
from earthfit.fog.thresholds import count_events, is_below, resolves
from earthfit.fog.wind import BEAUFORT, COMPASS, beaufort, sector
from earthfit.validation.bootstrap import estimate

HUMIDITY_CLASSES = ("below 90", "90-92", "93-95", "96-98", "99-100")
FORCES = ("0", "1", "2", "3", "4+")
NO_DIRECTION = ("calm", "variable")

_LEAST_OF_A_MONTH = 0.5
_LONGEST_STEP = 6
_FITTING_ROUNDS = 20


def tabulate(census: Census) -> dict[str, pd.DataFrame]:
    """Count by month, hour, both, humidity, wind force and wind direction."""
    hours = census.hours
    local = census.station.local(hours.index)
    month = pd.Categorical(local.month, range(1, 13))
    hour = pd.Categorical(local.hour, range(24))
    humidity = pd.cut(
        hours["relative_humidity"], [0, 90, 93, 96, 99, 101], right=False, labels=HUMIDITY_CLASSES
    )
    speed = hours["wind_speed"].to_numpy()
    point = sector(hours["wind_direction"].to_numpy())
    aimless = np.where(speed < BEAUFORT[0], 16, np.where(np.isnan(speed), np.nan, 17))
    direction = np.where(np.isnan(point), aimless, point)
    keys = {
        "month": {"month": month},
        "hour": {"hour": hour},
        "month_hour": {"month": month, "hour": hour},
        "humidity": {"relative_humidity": humidity},
        "wind_force": {"beaufort": _labelled(np.minimum(beaufort(speed), 4), FORCES)},
        "wind_direction": {"direction": _labelled(direction, [*COMPASS, *NO_DIRECTION])},
    }
    tables = {name: _rates(hours.assign(**by), list(by)) for name, by in keys.items()}
    observed = _by_year_month_hour(local, np.ones(len(hours)))
    for kind in ("fog", "dense"):
        found = _by_year_month_hour(local, hours[kind].eq(1).to_numpy(float))
        whole = daily_cycle(found.reshape(-1, 24), observed.reshape(-1, 24))
        monthly = [daily_cycle(found[:, month], observed[:, month]) for month in range(12)]
        tables["hour"][f"{kind}_rate_adjusted"] = whole
        tables["month_hour"][f"{kind}_rate_adjusted"] = np.concatenate(monthly)
    return tables


def daily_cycle(found: Floats, observed: Floats) -> Floats:
    """Return each hour's rate as if all had been observed alike, from counts by (period, hour).

    If a station reported only every third hour in its foggiest years, those hours look foggier
    than the ones between. So a rate is fitted as its period's level times its hour's.

    >>> daily_cycle(np.array([[100, 100], [300, 0]]), np.array([[1e3, 1e3], [1e3, 0]])).round(2)
    array([0.17, 0.17])
    """
    levels = np.ones(len(found))
    cycle = np.nan_to_num(ratio(found.sum(axis=0), observed.sum(axis=0)))
    for _ in range(_FITTING_ROUNDS):
        # Without Jeffreys' half, one fog at a seldom observed hour could give it any rate.
        levels = (found.sum(axis=1) + 0.5) / (observed @ cycle + 0.5)
        cycle = np.nan_to_num(ratio(found.sum(axis=0), levels @ observed))
    level = levels @ observed.sum(axis=1) / max(observed.sum(), 1)
    return np.where(observed.any(axis=0), np.minimum(level * cycle, 1), np.nan)


def by_year(census: Census, seed: int) -> pd.DataFrame:
    """Return each year's rates, with 90% intervals from resampling its weeks.

    Fog is seasonal, so a year is `complete`, and comparable, only if every month was observed.
    """
    local = census.station.local(census.hours.index)
    hours = census.hours[["fog", "dense"]].assign(
        year=local.year, month=local.month, week=local.day_of_year // 7
    )
    table = _rates(hours, ["year"])
    table["events"] = (
        census.fog.assign(year=hours["year"]).groupby("event")["year"].first().value_counts()
    )
    table["events"] = table["events"].fillna(0).astype(int)
    bounds, complete = [], []
    for _, year in hours.groupby("year"):
        terms = np.column_stack([year["fog"], np.ones(len(year))])
        bounds.append(estimate(lambda sums: ratio(*sums.T), terms, year["week"], seed=seed)[1:])
        months = np.bincount(year["month"], minlength=13)[1:]
        complete.append(months.min() >= _LEAST_OF_A_MONTH * np.median(months) > 0)
    table[["fog_rate_lower", "fog_rate_upper"]] = bounds
    return table.assign(complete=complete)


def events(census: Census) -> pd.DataFrame:
    """Describe each event. Its onset or clearing is known if the report next to it was made.

    Its last report stands for as many hours as then lay between reports.
    """
    station, observed = census.station, census.hours.index
    groups = census.fog.reset_index().groupby("event")
    table = groups.agg(
        start=("time", "first"),
        end=("time", "last"),
        fog_hours=("fog", "size"),
        dense_hours=("dense", "sum"),
        lowest_visibility=("visibility_min", "min"),
    )
    start, end = pd.DatetimeIndex(table["start"]), pd.DatetimeIndex(table["end"])
    step = station.steps_at(end)
    before = observed[(observed.searchsorted(start) - 1).clip(min=0)]
    after = observed[observed.searchsorted(end, side="right").clip(max=len(observed) - 1)]

    def hour_if_seen(times: pd.DatetimeIndex, gap: pd.TimedeltaIndex) -> pd.arrays.IntegerArray:
        unseen = (gap <= 0 * HOUR) | (gap / HOUR > step)
        return pd.arrays.IntegerArray(station.local(times).hour.to_numpy(int), unseen)

    return table.assign(
        start=stamped(start, zoned=station.zoned),
        end=stamped(end, zoned=station.zoned),
        dense_hours=table["dense_hours"].astype(int),
        duration=(end - start) // HOUR + np.minimum(step, _LONGEST_STEP),
        onset_hour=hour_if_seen(start, start - before),
        clearing_hour=hour_if_seen(after, after - end),
        report_step=step,
    )


def report_counts(station: Station, min_humidity: float, gap: int) -> dict[str, int | None]:
    """Count reports as they are, without the rule that turns them into hours."""
    reports = station.reports
    fog = reports[is_fog(reports, min_humidity) == 1]
    return {
        "rows": station.rows,
        "with_visibility": station.rows_with_visibility,
        "reports": len(reports),
        "low_visibility": int(np.nansum(is_below(reports, FOG_VISIBILITY))),
        "fog": len(fog),
        "events": count_events(fog.index, gap),
    } | {
        f"fog_below_{m}": int(np.nansum(is_below(fog, m))) if resolves(station, m) else None
        for m in (500, 200, 100, 50)
    }


def _by_year_month_hour(times: pd.DatetimeIndex, values: Floats) -> Floats:
    years, distinct = pd.factorize(times.year)
    cells = (12 * years + times.month - 1) * 24 + times.hour
    return np.bincount(cells, values, len(distinct) * 12 * 24).reshape(-1, 12, 24).astype(float)


def _labelled(codes: np.ndarray, labels: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), labels)


def _rates(hours: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    table = hours.groupby(keys, observed=False).agg(
        observed_hours=("fog", "size"), fog_hours=("fog", "sum"), dense_hours=("dense", "sum")
    )
    table = table.astype(int)
    return table.assign(
        fog_rate=table["fog_hours"] / table["observed_hours"],
        dense_rate=table["dense_hours"] / table["observed_hours"],
    )
