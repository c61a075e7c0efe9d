"""Join the tables of one tower by time, with units and signs settled table by table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Times
from earthfit.errors import InputError
from earthfit.flux.readers import carbon
from earthfit.flux.readers.clock import interval_seconds
from earthfit.flux.readers.filled import stand_ins
from earthfit.flux.readers.measures import Evidence, establish_unit
from earthfit.flux.readers.names import classify
from earthfit.flux.readers.pieces import Piece, three_grades
from earthfit.flux.tower import Site
from earthfit.flux.variables import CARBON, PAR_PER_WATT, VARIABLES
from earthfit.language import tr

# Each is checked against those before it.
_FIRST = ("ta", "rh", "rg")
_PASSING = ("nee", "nee_flag", "fc_flag", "reco", "gpp")


@dataclass(frozen=True)
class Part:
    """A table's columns, by the end of each interval. Its own rows were `seconds` apart."""

    piece: Piece
    table: pd.DataFrame
    seconds: int

    @classmethod
    def of(cls, piece: Piece, ends: Times, step: int) -> Self:
        """Bring a table's rows to intervals of `step` seconds."""
        table = pd.DataFrame({name: c.values for name, c in piece.columns.items()}, ends)
        if undated := int(table[table.index.isna()].notna().any(axis=1).sum()):
            piece.note(tr("Rows without a usable time were left out: {count:,}.", count=undated))
        table = _without_repeats(table[table.index.notna()], piece)
        flags = [name for name, c in piece.columns.items() if c.variable == "nee_flag"]
        for name in flags:
            table[name] = three_grades(table[name].to_numpy())
        for name in table.columns.intersection(["nee", "fc"]):
            table[name] = _without_stand_ins(table[name], piece)
        own, size = interval_seconds(ends), pd.Timedelta(seconds=step)
        if own < step:
            groups = table.groupby(table.index.ceil(size))
            table = groups.mean().where(groups.count() * own * 2 >= step)
            table[flags] = groups[flags].max()
            piece.note(
                tr(
                    "{minutes:g}-minute rows were averaged, where half or more of them exist.",
                    minutes=own / 60,
                )
            )
            return cls(piece, table, own)
        nearest = (table.index + size / 2).floor(size)
        if moved := np.count_nonzero(nearest != table.index):
            piece.note(
                tr("Stamps that were moved to the nearest interval: {count:,}.", count=moved)
            )
            table = table.groupby(nearest).first()
        if own > step:
            table = pd.concat([table.shift(-1, freq=size), table]).groupby(level=0).first()
            piece.note(tr("Each hourly value stands for both of its half-hours."))
        return cls(piece, table, own)

    def middle(self, step: int) -> pd.DatetimeIndex:
        return self.table.index - pd.Timedelta(seconds=step // 2)

    @property
    def flux(self) -> str | None:
        return next((name for name in ("nee", "fc") if name in self.table), None)


def _without_stand_ins(flux: pd.Series, piece: Piece) -> pd.Series:
    written_in = stand_ins(flux.to_numpy())
    if written_in.any():
        piece.note(
            tr(
                "Zeros, repeats or straight lines fill the gaps of {header}; they count as gaps "
                "again ({count:,} rows).",
                header=piece.columns[flux.name].header,
                count=written_in.sum(),
            )
        )
    return flux.mask(written_in)


def _without_repeats(table: pd.DataFrame, piece: Piece) -> pd.DataFrame:
    if table.index.is_unique:
        return table.sort_index()
    groups = table.groupby(level=0)
    differs = groups.max() > groups.min()
    clashes = differs.any(axis=1)
    if clashes.mean() > 0.1:
        raise InputError(
            f"{piece.name} has different values for one time at {clashes.sum():,} times, first at "
            f"{clashes.idxmax()}. Give one tower at a time, with the hour and minute of each row."
        )
    piece.note(tr("Rows that repeat a time: {count:,}.", count=len(table) - len(differs)))
    if clashes.any():
        piece.note(
            tr(
                "Times with conflicting values, which count as gaps: {count:,}.",
                count=clashes.sum(),
            )
        )
    return groups.first().mask(differs)


def join(series: Iterable[pd.Series]) -> pd.Series:
    """Take at each time the first value that any of `series` has."""
    joined = pd.concat([one.dropna() for one in series])
    return joined[~joined.index.duplicated()].sort_index()


def settle_units(
    parts: Sequence[Part], given: Mapping[str, str], site: Site, step: int
) -> dict[str, pd.Series]:
    """Convert every part's columns in place, and return each variable over all parts."""
    names = dict.fromkeys([*_FIRST, *(name for part in parts for name in part.table)])
    # A weather station measures the air better than the flux system does.
    ordered = sorted(parts, key=lambda part: part.flux is not None)
    suns = [site.sun(part.middle(step).to_numpy()) for part in ordered]
    joined: dict[str, pd.Series] = {}
    for name in names:
        holders = [pair for pair in zip(ordered, suns, strict=True) if name in pair[0].table]
        for part, sun in holders:
            piece, values = part.piece, part.table[name].to_numpy()
            column = replace(piece.columns[name], values=values)
            known = pd.DataFrame({n: joined[n] for n in _FIRST if n in joined}, part.table.index)
            unit = given.get(name) or given.get(name.removesuffix("_filled"))
            if name in CARBON and not unit:
                unit = next((given[other] for other in CARBON if other in given), None)
            days = np.isfinite(values).sum() * step / 86_400
            evidence = Evidence(
                piece.name, piece.format, column, unit, known, days, part.seconds, sun
            )
            part.table[name], statement = establish_unit(evidence)
            if statement and not name.endswith("_filled"):
                piece.note(statement)
        if holders:
            joined[name] = join(part.table[name] for part, _ in holders)
    return joined


def settle_signs(
    parts: Sequence[Part],
    joined: Mapping[str, pd.Series],
    site: Site,
    uptake: str | None,
    step: int,
) -> None:
    """Make uptake negative in every part. One that shows no sign follows the others."""
    light = _light(joined)
    found = []
    for part in parts:
        middle = part.middle(step)
        sun = 1000 * site.sun(middle.to_numpy())
        lit = light.reindex(part.table.index).fillna(pd.Series(sun, part.table.index)).to_numpy()
        hours = (middle.hour + middle.minute / 60).to_numpy()
        for name, column in part.piece.columns.items():
            if column.variable in ("nee", "fc"):
                sign = carbon.uptake_sign(part.table[name], part.table, lit, hours)
                match = classify(column.header)
                by_name = int(bool(match and match.base in ("nep", "净生态系统生产力")))
                sign = {"negative": -1, "positive": 1}[uptake] if uptake else sign or by_name
                found.append((part, name, sign, lit, hours))
    shown = {sign for _, _, sign, _, _ in found if sign}
    for part, name, sign, lit, hours in found:
        header = part.piece.columns[name].header
        follows = len(shown) == 1
        if not sign and shown == {-1}:
            follows = not carbon.reversed_flux(part.table[name], lit, hours)
        if not sign and not follows:
            place = f"{part.piece.name}, column {header!r}"
            carbon.refuse_doubtful_sign(part.table[name], lit, hours, place)
            if part.table[name].count():
                part.piece.note(
                    tr(
                        "Nothing shows the sign of {header}, so uptake is taken as "
                        "negative (see --uptake).",
                        header=header,
                    )
                )
        if sign == 1 or (not sign and shown == {1}):
            part.table[name] *= -1
            part.piece.note(
                tr(
                    "{header} counts uptake as positive, and was reversed (see --uptake).",
                    header=header,
                )
            )
            storage = part.table.get("sc") if name == "fc" else None
            if storage is not None and not carbon.storage_is_usual(storage.to_numpy(), hours):
                part.table["sc"] *= -1


def _light(joined: Mapping[str, pd.Series]) -> pd.Series:
    sources = [joined[n] / size for n, size in (("rg", 1), ("par", PAR_PER_WATT)) if n in joined]
    return join(sources) if sources else pd.Series(index=pd.DatetimeIndex([]), dtype=float)


def assemble(parts: Sequence[Part], joined: Mapping[str, pd.Series], step: int) -> pd.DataFrame:
    """Return one table, with NEE, for the times that the files have."""
    columns = {name: series for name, series in joined.items() if name not in _PASSING}
    for name in columns:
        holders = [part for part in parts if name in part.table]
        # Their signs may have changed since they were joined.
        if holders[0].piece.columns[name].variable in CARBON:
            columns[name] = join(part.table[name] for part in holders)
    fluxes = [part for part in parts if part.flux]
    light = _light(joined)
    exchanges = [_exchange(part, columns.get("sc"), light, step) for part in fluxes]
    index = pd.DatetimeIndex(np.unique(np.concatenate([part.table.index for part in parts])))
    if fluxes:
        every = pd.concat(exchanges, keys=range(len(fluxes)), names=["part", "time"]).reset_index()
        every = every.dropna(subset="nee")
        _refuse_rivals(every, fluxes)
        columns |= dict(
            every.drop_duplicates("time").set_index("time")[["nee", "nee_flag"]].items()
        )
        spanned = np.concatenate([part.table.index for part in fluxes])
        index = index[(index >= spanned.min()) & (index <= spanned.max())]
    order = [name for name in dict.fromkeys([*VARIABLES, *columns]) if name in columns]
    table = pd.DataFrame({name: columns[name].reindex(index) for name in order}, index)
    return table.drop(columns=[n for n in ["nee_flag"] if n in table and table[n].isna().all()])


def _exchange(part: Part, storage: pd.Series | None, light: pd.Series, step: int) -> pd.DataFrame:
    table, piece = part.table, part.piece
    if storage is not None:
        table = table.assign(sc=storage.reindex(table.index))
    exchange = carbon.net_exchange(piece, table)
    if len(light) and not {"rg", "par"} & set(table):
        regular = exchange["nee"].asfreq(pd.Timedelta(seconds=step))
        _refuse_lag(regular.to_numpy(), light.reindex(regular.index).to_numpy(), piece, step)
    return exchange


def _refuse_lag(nee: Floats, light: Floats, piece: Piece, step: int) -> None:
    if lag := carbon.misalignment(nee, light, 86_400 // step):
        raise InputError(
            f"{piece.name}: the flux answers to clouds {abs(lag) * step / 3600:g} h "
            f"{'after' if lag > 0 else 'before'} the weather file shows them, so their clocks "
            "differ. Say what each holds by naming its column TIMESTAMP_START, TIMESTAMP_END or "
            "time_utc, or pass --stamp if both mark the same."
        )


def _refuse_rivals(every: pd.DataFrame, fluxes: Sequence[Part]) -> None:
    shared = every[every["time"].duplicated(keep=False)].groupby("time")
    differs = shared["nee"].max() - shared["nee"].min() > 0.01
    if not differs.any():
        return
    first, second = (fluxes[n].piece for n in shared.get_group(differs.idxmax())["part"][:2])
    if differs.sum() > 0.1 * min(len(fluxes[n].table) for n in every["part"].unique()):
        raise InputError(
            f"{first.name} and {second.name} give different fluxes for the same {differs.sum():,} "
            f"times, first for {differs.idxmax()}. Give one tower, and one version of its data."
        )
    second.note(
        tr(
            "Where the flux differs from that of {name} ({count:,} times), that one is used.",
            name=first.name,
            count=differs.sum(),
        )
    )
