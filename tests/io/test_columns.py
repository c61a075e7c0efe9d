import numpy as np
import pytest
import xarray as xr

from earthfit.errors import InputError
from earthfit.io.cells import frame_cells, text_cells
from earthfit.io.columns import ColumnMap
from earthfit.io.inputs import Inputs
from earthfit.io.tables import Table
from earthfit.io.units import convert, is_convertible
from earthfit.options import ColumnOptions

TEXT = "Year,T_Air (°F),Tsoil,RH\n-,,K,%\n2020,50,280,90\n2021,51,281,91\n"
TABLE = Table(text_cells(TEXT, "site.csv"), ColumnOptions(), lambda name: name == "Year")


def mapping(**options):
    return ColumnMap.of(ColumnOptions(**options), ["ta", "ts", "rh"])


def test_usual_names_match_in_any_spelling_and_bring_their_units():
    assert mapping().find(TABLE, "ta", ["temp", "tair"]) == 1
    assert mapping().find(TABLE, "ts") is None
    assert [mapping().unit(TABLE, column, "ta", "degC") for column in (1, 2, 3)] == [
        "°F",
        "K",
        None,
    ]


def test_the_users_word_comes_first_and_takes_the_column_from_other_variables():
    columns = mapping(column="TS=t air", unit="ts=degC")
    assert (columns.find(TABLE, "ts"), columns.find(TABLE, "ta", ["tair"])) == (1, None)
    assert columns.unit(TABLE, 1, "ts", "K") == "degC"


def test_a_mistyped_mapping_is_refused():
    with pytest.raises(InputError, match="NAME is one of: ta, ts, rh"):
        mapping(column="temp=Tsoil")
    with pytest.raises(InputError, match="Did you mean 'Tsoil'"):
        mapping(column="ts=Tsoill").require_found([], TABLE.names)
    with pytest.raises(InputError, match="not a unit like K"):
        mapping(unit="ts=hPa").unit(TABLE, 2, "ts", "K")


@pytest.mark.parametrize(
    ("spelling", "unit", "one"),
    [
        ("deg C", "K", 274.15),
        ("℃", "K", 274.15),
        ("mb", "Pa", 100),
        ("[kPa]", "hPa", 10),
        ("kt", "m s-1", 0.514444),
        ("m s**-1", "km h-1", 3.6),
        ("SM", "m", 1609.344),
        ("umolCO2 m-2 s-1", "umol m-2 s-1", 1),
        ("[µmol+1s-1m-2]", "umol m-2 s-1", 1),
        ("mmol/m^2/s", "umol m-2 s-1", 1000),
        ("W/m²", "W m-2", 1),
        ("m3/m3", "%", 100),
        ("MW", "kW", 1000),
    ],
)
def test_units_as_the_field_spells_them(spelling, unit, one):
    assert convert(np.ones(1), spelling, unit) == pytest.approx(one, rel=1e-5)


@pytest.mark.parametrize(
    ("spelling", "unit"), [("s/m", "m s-1"), ("deg", "%"), ("", "%"), ("-", "K")]
)
def test_other_kinds_of_unit_do_not_convert(spelling, unit):
    assert not is_convertible(spelling, unit)


def test_assignments_may_be_a_dict():
    assert ColumnOptions.resolve({"column": {"ta": "T"}}) == ColumnOptions(column=["ta=T"])


def test_an_xarray_object_keeps_its_units():
    days = {"time": np.array(["2020-01-01", "2020-01-02"], "datetime64[s]")}
    speed = xr.DataArray([10.0, 12.0], days, name="speed", attrs={"units": "knots"})
    for data in (speed, speed.to_dataset()):
        (frame,) = Inputs.of(data).frames
        table = Table(frame_cells(frame, "data"), ColumnOptions(), lambda _: False)
        assert [mapping().unit(table, c, "speed", "m s-1") for c in (0, 1)] == [None, "knots"]
