"""The tabular formats, as data for the one engine in `tabular`."""

from collections.abc import Collection
from math import inf, nan

from earthfit.fog.readers import classes
from earthfit.fog.readers.schema import Column, Format
from earthfit.fog.variables import FOOT, TRACE
from earthfit.io.text import key


def _layers(*families: tuple[str, str]) -> tuple[str, ...]:
    return tuple(f"{name}{n}" for family in families for n in range(1, 5) for name in family)


KNMI = Format(
    "KNMI hourly",
    ("STN", "YYYYMMDD"),
    {
        "visibility": Column("VV", "m"),
        "air_temperature": Column("T", "degC", 0.1),
        "dew_point": Column("TD", "degC", 0.1),
        "relative_humidity": Column("U", "%"),
        "wind_speed": Column("FF,FH", "m/s", 0.1),
        "wind_direction": Column("DD", "degree", codes={0: nan, 990: nan}),
        "wind_gust": Column("FX", "m/s", 0.1),
        "sea_level_pressure": Column("P", "hPa", 0.1),
        "precipitation": Column("RH", "mm", 0.1, {-1: TRACE}),
        "cloud_cover": Column("N", "1"),
        "radiation": Column("Q", "W m-2", 10_000 / 3600),
        "fog_reported": Column("M", "1"),
    },
    station="STN",
    bounds=lambda code, _: classes.synop_code(code),
    floor=100,
    utc_offset=1,
    one_clock=True,
    stamps=("YYYYMMDD", "HH,H,hour"),
)

IOWA = Format(
    "Iowa Mesonet",
    ("station", "valid"),
    {
        "visibility": Column("vsby", "mile"),
        "air_temperature": Column("tmpf,tmpc", "degF"),
        "dew_point": Column("dwpf,dwpc", "degF"),
        "relative_humidity": Column("relh", "%"),
        "wind_speed": Column("sknt,sped", "knot"),
        "wind_direction": Column("drct", "degree", codes={0: nan}),
        "altimeter": Column("alti", "inHg"),
        "sea_level_pressure": Column("mslp", "hPa"),
        "precipitation": Column("p01i,p01m", "inch"),
    },
    bounds=classes.rounded_miles,
    sky=(_layers(("skyc", "skyl")), FOOT),
    weather="wxcodes,presentwx",
    report="metar",
)

# Each value is followed by its quality, in which 3 and 7 mean "erroneous". Visibilities are kept
# all the same: low ones get that flag even where the coded report bears them out.
ISD_CSV = Format(
    "NOAA ISD (CSV)",
    ("STATION", "DATE", "VIS", "TMP"),
    {
        "visibility": Column("VIS", "m", codes={999999: nan}, pattern=r"(\d+),"),
        "air_temperature": Column("TMP", "degC", 0.1, {9999: nan}, r"([-+]?\d+),([37])?"),
        "dew_point": Column("DEW", "degC", 0.1, {9999: nan}, r"([-+]?\d+),([37])?"),
        "wind_speed": Column("WND", "m/s", 0.1, {9999: nan}, r"\d+,.,.,(\d+),([37])?"),
        "wind_direction": Column("WND", "degree", 1, {999: nan}, r"(\d+),([37])?"),
        "sea_level_pressure": Column("SLP", "hPa", 0.1, {99999: nan}, r"(\d+),([37])?"),
        "altimeter": Column("MA1", "hPa", 0.1, {99999: nan}, r"(\d+),([37])?"),
        "precipitation": Column("AA1", "mm", 0.1, {9999: nan}, r"01,(\d+),.,([37])?"),
        "cloud_cover": Column("GF1", "1", 1, {10: nan, 99: nan}, r"(\d+),"),
        "ceiling": Column("CIG", "m", 1, {22000: inf, 99999: nan}, r"(\d+),([37])?"),
    },
    bounds=classes.airport,
    one_clock=True,
    report="REM",
)

GHCNH = Format(
    "NOAA GHCNh",
    ("temperature", "temperature_Quality_Code"),
    {
        "visibility": Column("visibility", "km"),
        "air_temperature": Column("temperature", "degC"),
        "dew_point": Column("dew_point_temperature", "degC"),
        "relative_humidity": Column("relative_humidity", "%"),
        "wind_speed": Column("wind_speed", "m/s"),
        "wind_direction": Column("wind_direction", "degree", codes={999: nan}),
        "wind_gust": Column("wind_gust", "m/s"),
        "pressure": Column("station_level_pressure", "hPa"),
        "sea_level_pressure": Column("sea_level_pressure", "hPa"),
        "altimeter": Column("altimeter", "hPa"),
        "precipitation": Column("precipitation", "mm"),
    },
    station="Station_ID,STATION",
    bounds=classes.airport,
    one_clock=True,
    sky=(
        _layers(
            ("sky_cover_", "sky_cover_baseht_"),
            ("sky_cover_summation_", "sky_cover_summation_baseht_"),
        ),
        1,
    ),
    report="remarks,REM",
)


def _lcd(version: int, units: str, height: float) -> Format:
    length, temperature, speed, pressure, depth = units.split()
    # A letter after the number marks it as suspect or variable, and * as unknown.
    number = r"([-+]?[\d.,]+(?:[eE][-+]?\d+)?|T)"
    return Format(
        f"NOAA LCD v{version}",
        ("DATE", "HourlyVisibility"),
        {
            "visibility": Column("HourlyVisibility", length, pattern=number),
            "air_temperature": Column("HourlyDryBulbTemperature", temperature, pattern=number),
            "dew_point": Column("HourlyDewPointTemperature", temperature, pattern=number),
            "relative_humidity": Column("HourlyRelativeHumidity", "%", pattern=number),
            "wind_speed": Column("HourlyWindSpeed", speed, pattern=number),
            "wind_direction": Column(
                "HourlyWindDirection", "degree", 1, {0: nan, 999: nan}, number
            ),
            "pressure": Column("HourlyStationPressure", pressure, pattern=number),
            "sea_level_pressure": Column("HourlySeaLevelPressure", pressure, pattern=number),
            "altimeter": Column("HourlyAltimeterSetting", pressure, pattern=number),
            "precipitation": Column("HourlyPrecipitation", depth, pattern=number),
        },
        bounds=classes.rounded_miles if version == 1 else classes.airport,
        clock="local",
        one_clock=True,
        sky=(("HourlySkyConditions",), height),
        weather="HourlyPresentWeatherType",
        report="REM",
    )


LCD_1, LCD_2 = _lcd(1, "mile degF mph inHg inch", 100 * FOOT), _lcd(2, "km degC m/s hPa mm", 100)

CANADA = Format(
    "Environment Canada",
    ("Wind Dir (10s deg)",),
    {
        "visibility": Column("Visibility", "km"),
        "air_temperature": Column("Temp", "degC"),
        "dew_point": Column("Dew Point Temp", "degC"),
        "relative_humidity": Column("Rel Hum", "%"),
        "wind_speed": Column("Wind Spd", "km/h"),
        "wind_direction": Column("Wind Dir", "degree", 10, {0: nan}),
        "pressure": Column("Stn Press", "kPa"),
        "precipitation": Column("Precip. Amount", "mm"),
    },
    station="Climate ID",
    bounds=lambda metres, _: classes.canadian(metres),
    floor=200,
    clock="local",
    one_clock=True,
    weather="Weather",
)

DWD = Format(
    "DWD",
    ("STATIONS_ID", "MESS_DATUM"),
    {
        "visibility": Column("V_VV", "m"),
        "air_temperature": Column("TT_TU,TT,TT_STD,TT_10", "degC"),
        "dew_point": Column("TD,TD_STD,TD_10", "degC"),
        "relative_humidity": Column("RF_TU,RF_STD,RF_10", "%"),
        "wind_speed": Column("F,FF,FF_10", "m/s"),
        "wind_direction": Column("D,DD,DD_10", "degree", codes={0: nan, 990: nan}),
        "wind_gust": Column("FX_911", "m/s"),
        "pressure": Column("P0,P_STD,PP_10", "hPa"),
        "sea_level_pressure": Column("P", "hPa"),
        "precipitation": Column("R1", "mm"),
        "cloud_cover": Column("V_N", "1", codes={-1: 8}),
    },
    station="STATIONS_ID",
    utc_offset=1,
    one_clock=True,
    stamps=("MESS_DATUM",),
    missing=(-999, -99.9),
)

_CMA_MISSING = (999999, 999998, 999997, 999996)
_CMA_DIRECTIONS = {999001.0 + n: 22.5 * n if n < 16 else nan for n in range(17)}
CMA = Format(
    "CMA export",
    ("Station_Id_C",),
    {
        "visibility": Column("VIS_HOR_10MI,VIS,VIS_HOR_1MI,VIS_Min", "m"),
        "air_temperature": Column("TEM", "degC"),
        "dew_point": Column("DPT", "degC"),
        "relative_humidity": Column("RHU", "%"),
        "wind_speed": Column("WIN_S_Avg_10mi,WIN_S_Avg_2mi", "m/s"),
        "wind_direction": Column("WIN_D_Avg_10mi,WIN_D_Avg_2mi", "degree", 1, _CMA_DIRECTIONS),
        "wind_gust": Column("WIN_S_Inst_Max", "m/s"),
        "pressure": Column("PRS", "hPa"),
        "sea_level_pressure": Column("PRS_Sea", "hPa"),
        "precipitation": Column("PRE_1h", "mm", codes={999990: TRACE}),
        "ground_temperature": Column("GST", "degC"),
        "cloud_cover": Column("CLO_Cov", "1", 0.08),
    },
    station="Station_Id_C,Station_Id_d",
    utc_offset=8,
    missing=_CMA_MISSING,
)

CHINESE = Format(
    "Chinese table",
    (),
    {
        "visibility": Column(
            "10分钟平均能见度,10分钟平均水平能见度,10分钟能见度,能见度,水平能见度,1分钟平均能见度,"
            "1分钟平均水平能见度,1分钟能见度,最小能见度,最小水平能见度"
        ),
        "air_temperature": Column("气温,温度,瞬时温度,温度/气温,空气温度"),
        "dew_point": Column("露点温度,露点"),
        "relative_humidity": Column("相对湿度,湿度"),
        "wind_speed": Column(
            "10分钟平均风速,10分钟风速,2分钟平均风速,2分钟风速,风速,平均风速,瞬时风速"
        ),
        "wind_direction": Column(
            "10分钟平均风向,10分钟风向,2分钟平均风向,2分钟风向,风向,平均风向,瞬时风向",
            codes=_CMA_DIRECTIONS,
        ),
        "wind_gust": Column("极大风速"),
        "pressure": Column("本站气压,气压,地面气压"),
        "sea_level_pressure": Column("海平面气压"),
        "precipitation": Column(
            "1小时降水,1小时降水量,过去1小时降水量,小时降水量,降水量,降水,雨量",
            codes={999990: TRACE},
        ),
        "ground_temperature": Column("0cm地温,0cm地表温度,地面温度,地表温度,地温"),
    },
    station="区站号,站号,台站号,区站号/观测平台标识,站点,站名",
    clock="local",
    utc_offset=8,
    missing=_CMA_MISSING,
    weather="天气现象,天气",
)  # fmt: skip

WUNDERGROUND = Format(
    "Weather Underground",
    ("vism", "tempm"),
    {
        "visibility": Column("vism", "km"),
        "air_temperature": Column("tempm", "degC"),
        "dew_point": Column("dewptm", "degC"),
        "relative_humidity": Column("hum", "%"),
        "wind_speed": Column("wspdm", "km/h"),
        "wind_direction": Column("wdird", "degree", codes={0: nan}),
        "sea_level_pressure": Column("pressurem", "hPa"),
        "precipitation": Column("precipm", "mm"),
        "fog_reported": Column("fog", "1"),
    },
    clock=None,
    missing=(-9999, -999),
)

MET_EIREANN = Format(
    "Met Éireann",
    ("date", "ind", "vappr"),
    {
        "visibility": Column("vis", "m"),
        "air_temperature": Column("temp", "degC"),
        "dew_point": Column("dewpt", "degC"),
        "relative_humidity": Column("rhum", "%"),
        "wind_speed": Column("wdsp", "knot"),
        "wind_direction": Column("wddir", "degree", codes={0: nan}),
        "sea_level_pressure": Column("msl", "hPa"),
        "precipitation": Column("rain", "mm"),
        "cloud_cover": Column("clamt", "1"),
    },
    utc_offset=0,
    one_clock=True,
)

RP5 = Format(
    "rp5",
    ("Po", "Pa", "VV"),
    {
        "visibility": Column("VV", "km", pattern=r"\D*([\d.,]+)"),
        "air_temperature": Column("T", "degC"),
        "dew_point": Column("Td", "degC"),
        "relative_humidity": Column("U", "%"),
        "wind_speed": Column("Ff", "m/s"),
        "wind_direction": Column("DD", "degree", pattern="Wind blowing from the (.+)"),
        "pressure": Column("Po", "mmHg"),
        "sea_level_pressure": Column("P", "mmHg"),
    },
    clock=None,
)

PLAIN = Format(
    "table",
    (),
    {
        "visibility": Column("vis,vsby,horizontal visibility,MOR"),
        "air_temperature": Column(
            "temperature,temp,air temp,tair,ta,t2m,t,dry bulb temperature,temperature 2m"
        ),
        "dew_point": Column("dew point temperature,dew point temp,dew,dewpt,td,tdew,dew point 2m"),
        "relative_humidity": Column("rh,humidity,rel hum,relh,hum,relative humidity 2m"),
        "wind_speed": Column("ws,wspd,wind spd,wind,ff,wind speed 10m"),
        "wind_direction": Column("wd,wdir,wind dir,wind deg,wind direction 10m"),
        "wind_gust": Column("gust"),
        "pressure": Column("station pressure,air pressure,surface pressure,pres,press,p,qfe"),
        "sea_level_pressure": Column("slp,mslp,msl,qff,pressure msl"),
        "altimeter": Column("qnh"),
        "precipitation": Column("precip,prcp,rain,rainfall"),
        "ground_temperature": Column("surface temperature,ground temp,gst"),
        "radiation": Column("global radiation,solar radiation,ghi"),
        "cloud_cover": Column("total cloud cover,cloud"),
    },
    station="station id,stn,site,icao,station name",
    bounds=classes.tabulated,
    clock=None,
    weather="weather,present weather",
)

UNIT_OF_HEADER = {"tmpc": "degC", "dwpc": "degC", "sped": "mph", "p01m": "mm"}
"""Iowa Mesonet's other choices of unit."""

_SIGNED = (KNMI, ISD_CSV, GHCNH, LCD_1, CANADA, DWD, CMA, WUNDERGROUND, IOWA, MET_EIREANN, RP5)
_FORMATS = (*_SIGNED, CHINESE, PLAIN)
KNOWN_NAMES = frozenset(
    key(name)
    for known in _FORMATS
    for names in (*known.signature, *known.columns, *(c.names for c in known.columns.values()))
    for name in names.split(",")
    if len(key(name)) > 1
) | {"visibilitymin"}


def recognise(names: Collection[str]) -> Format:
    """Tell a table's format from its headers. LCD comes out as version 1."""
    present = {key(name) for name in names}
    for known in _SIGNED:
        if present >= set(map(key, known.signature)):
            return known
    chinese = (name for column in CHINESE.columns.values() for name in column.names.split(","))
    return CHINESE if any(name in "".join(present) for name in chinese) else PLAIN
