"""Check a CO2 flux against what ecosystems do, and put NEE together."""

from dataclasses import replace

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Mask
from earthfit.errors import InputError
from earthfit.flux.readers.pieces import Piece
from earthfit.flux.tower import NIGHT_LIGHT
from earthfit.io.text import key
from earthfit.language import mark, tr

_FEWEST = 6
_SURE = 4.0
_STRONG = 4.0
_SWING, _ACTIVE_DAYS = 2.0, 20
_CLOSELY = 0.2
_STORAGE_NEEDED = 0.8
_NO_STORAGE = mark("There is no storage term, so NEE is the CO2 flux alone.")
_WITH_STORAGE = mark("NEE is the CO2 flux plus storage.")
_STORAGE_OR_GAP = mark(
    "NEE is the CO2 flux plus storage; rows without storage ({count:,}) are gaps."
)
_STORAGE_OR_FLUX = mark(
    "NEE is the CO2 flux plus storage; rows without storage ({count:,}) keep the flux."
)


def uptake_sign(flux: pd.Series, own: pd.DataFrame, light: Floats, hours: Floats) -> int:
    """Return -1 if uptake is negative in `flux`, 1 if it is positive, and 0 if nothing shows.

    Ecosystems and cities alike release CO2 at night. `own` is the flux's own table.
    """
    night, day = _by_night_and_day(flux, light, hours)
    if _leaning(night) > _SURE:
        return -1
    # A lake or an alkaline soil looks reversed too, but its flux is weak.
    if reversed_flux(flux, light, hours) > _STRONG:
        return 1
    if len(night) >= _FEWEST and len(day) >= _FEWEST:
        is_lower = np.median(day) < min(np.median(night), 0) - _STRONG
        if is_lower and np.quantile(day, 0.1) < -3 * _STRONG:
            return -1
    if len(night) < _FEWEST and _follows_light(flux.to_numpy(), light) < -_CLOSELY:
        return -1
    if {"reco", "gpp"} <= set(own):
        balance = own["reco"] - own["gpp"].abs()
        both = np.isfinite(balance + flux)
        if both.sum() >= 3 and np.ptp(balance[both]) > 0 and np.ptp(flux[both]) > 0:
            agreement = np.corrcoef(balance[both], flux[both])[0, 1]
            return -int(np.sign(agreement)) if abs(agreement) > 0.9 else 0
    return 0


def reversed_flux(flux: pd.Series, light: Floats, hours: Floats) -> float:
    """Return the size of a flux that looks reversed, and 0 for any other."""
    night, day = _by_night_and_day(flux, light, hours)
    if len(day) < _FEWEST or _leaning(night) >= -_SURE:
        return 0
    uptake, release = -np.median(night), np.quantile(day, 0.9)
    # A dormant site, or an analyser that warms itself, can be a little negative all day.
    return max(uptake, release) if uptake > 2 or release > 2 * uptake > 0.4 else 0


def refuse_doubtful_sign(flux: pd.Series, light: Floats, hours: Floats, place: str) -> None:
    """Stop at a flux of unproven sign that looks reversed by night or by day."""
    night, day = _by_night_and_day(flux, light, hours)
    if _leaning(night) < -2:
        found = f"is negative in {np.mean(night < 0):.0%} of night-time rows"
    elif len(day) >= _FEWEST and np.median(day) > np.median(night if len(night) else 0) + _STRONG:
        found = "is positive in daylight"
    elif len(night) < _FEWEST and _follows_light(flux.to_numpy(), light) > _CLOSELY:
        found = "rises with the light"
    else:
        return
    raise InputError(
        f"{place} {found}, which is unlike an ecosystem, but the record does not settle its sign. "
        "Pass --uptake positive if the sign is reversed, or --uptake negative if it is right."
    )


def _follows_light(flux: Floats, light: Floats) -> float:
    """Return their rank correlation, which is all there is to go by under the midnight sun."""
    both = pd.DataFrame({"flux": flux, "light": light})
    return float(both.corr("spearman", min_periods=200).iloc[0, 1])


def _leaning(values: Floats) -> float:
    """Return the excess of positive over negative values, in standard errors."""
    return float(np.sign(values).sum() / np.sqrt(max(len(values), 1)))


def storage_is_usual(storage: Floats, hours: Floats) -> bool:
    """Tell whether CO2 clearly builds up in the evening and is flushed in the morning."""
    known = np.isfinite(storage)
    evening, morning = (storage[known & (abs(hours - at) < 2.5)] for at in (20, 8))
    if min(len(evening), len(morning)) < 10 * _FEWEST:
        return False
    return bool(evening.mean() - morning.mean() > 3 * morning.std() / np.sqrt(len(morning)))


def night_and_day(light: Floats, hours: Floats) -> tuple[Mask, Mask]:
    """Mark the dark and the bright rows, by the time of day where the light is unknown."""
    unlit = np.isnan(light)
    night = np.where(unlit, abs(hours - 12) > 9, light < NIGHT_LIGHT)
    return night, np.where(unlit, abs(hours - 12) < 2.5, light > 150)


def _by_night_and_day(flux: pd.Series, light: Floats, hours: Floats) -> list[Floats]:
    """Return the values of the days that swing through zero, if there are weeks of them, or all.

    Those days show the sign even where a long winter has more nights, and negative ones.
    """
    dates = flux.index.floor("D")
    halves = [flux.where(rows) for rows in night_and_day(light, hours)]
    night, day = (half.groupby(dates).transform("median") for half in halves)
    is_active = (night * day < 0) & (abs(day - night) > _SWING)
    if dates[is_active].nunique() >= _ACTIVE_DAYS:
        halves = [half[is_active] for half in halves]
    return [half.dropna().to_numpy() for half in halves]


def misalignment(flux: Floats, light: Floats, per_day: int) -> int:
    """Return the rows by which a regular series of `flux` clearly lags `light`, or 0.

    Passing clouds show in both at once, whatever the daily cycle's shape.
    """

    def flicker(values: Floats) -> Floats:
        change = pd.Series(values).diff()
        change -= change.groupby(np.arange(len(values)) % per_day).transform("mean")
        return change.clip(*change.quantile([0.01, 0.99])).fillna(0).to_numpy()

    first, second = flicker(flux), flicker(light)
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    lags = np.arange(-per_day * 14 // 24, per_day * 14 // 24 + 1)
    if len(flux) < 20 * per_day or not scale:
        return 0
    likeness = np.array([-first @ np.roll(second, lag) for lag in lags]) / scale
    chance = 6 / np.sqrt(np.count_nonzero(first))
    is_clear = likeness.max() > max(chance, 0.1, 2 * likeness[lags == 0][0])
    return int(lags[likeness.argmax()]) if is_clear else 0


def net_exchange(piece: Piece, table: pd.DataFrame) -> pd.DataFrame:
    """Return nee and nee_flag from one table's `piece`, and note how they were made."""
    blank = pd.Series(np.nan, table.index)
    nee, fc, sc = (table.get(name, blank) for name in ("nee", "fc", "sc"))
    flags = table.get("fc_flag", table.get("nee_flag", blank))
    lacking = int((fc.notna() & sc.isna()).sum())
    has_storage = fc.count() > 0 and lacking <= (1 - _STORAGE_NEEDED) * fc.count()
    is_plain = "nee" in table and key(piece.columns["nee"].header) == "nee"
    if "fc" not in table or (nee.count() and (is_plain or not has_storage)):
        if nee.count() > 1.1 * fc.count() > 0:
            piece.note(
                tr("NEE where the CO2 flux is missing was filled before, and counts as a gap.")
            )
            nee = nee.where(fc.notna())
        elif fc.count() > 1.1 * nee.count():
            piece.note(
                tr(
                    "NEE is used, though the CO2 flux has {count:,} more values; to use that, pass "
                    "--column fc={header}.",
                    count=fc.count() - nee.count(),
                    header=piece.columns["fc"].header,
                )
            )
        return pd.DataFrame({"nee": nee, "nee_flag": table.get("nee_flag", flags)})
    headers = [piece.columns[name].header for name in ("fc", "sc") if name in piece.columns]
    piece.columns["nee"] = replace(piece.columns["fc"], header=" + ".join(headers))
    # EddyPro's storage needs the row before, so it is missing after every pause.
    needs_storage = has_storage and not piece.format.startswith("EddyPro")
    if not sc.count() or not lacking:
        piece.note(tr(_WITH_STORAGE if sc.count() else _NO_STORAGE))
    else:
        piece.note(tr(_STORAGE_OR_GAP if needs_storage else _STORAGE_OR_FLUX, count=lacking))
    return pd.DataFrame({"nee": fc + (sc if needs_storage else sc.fillna(0)), "nee_flag": flags})
