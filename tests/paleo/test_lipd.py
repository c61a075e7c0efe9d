import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earthfit import InputError
from earthfit.paleo import inspect

FLAG = "useInGlobalTemperatureAnalysis"
YEAR = {"variableName": "year", "units": "yr AD"}


def lipd(columns, rows, filename="site.paleo1measurement1.csv", member=None, **table):
    numbered = [{"number": number, **column} for number, column in enumerate(columns, start=1)]
    description = {
        "archiveType": "Wood",
        "geo": {"geometry": {"coordinates": [20, 68, 300]}, "properties": {"siteName": "Lapland"}},
        "paleoData": [{"measurementTable": [{"filename": filename, "columns": numbered, **table}]}],
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bag:
        bag.writestr(zipfile.ZipInfo("bag/data/metadata.jsonld"), json.dumps(description))
        bag.writestr(zipfile.ZipInfo(f"bag/data/{member or filename}"), rows)
    return buffer.getvalue()


def proxy(name, **more):
    return {"variableName": "d18O", "TSid": name, **more}


FLAGGED = lipd(
    [
        proxy("other", **{FLAG: "FALSE"}, isPrimary=True),
        {"variableName": "notes"},
        YEAR,
        proxy("chosen", **{FLAG: "TRUE"}, units="permil"),
    ],
    '9,"wet, cold",2,0.5\n9,,1,NaN\n9,x,0,1.5\n',
)


def test_the_flagged_column_is_read_in_time_order_with_its_site(write):
    found = inspect(write("a.lpd", FLAGGED))
    assert found.table[["record", "year", "value"]].to_numpy().tolist() == [
        ["chosen", 0, 1.5],
        ["chosen", 2, 0.5],
    ]
    about = found.contents.loc["chosen", ["archive", "latitude", "longitude", "site", "units"]]
    assert about.tolist() == ["tree", 68, 20, "Lapland", "permil"]
    assert len(found.skipped) == 3


def test_flags_can_be_ignored(write):
    found = inspect(write("a.lpd", FLAGGED), lipd_columns="measured")
    assert found.contents.index.tolist() == ["chosen", "other"]


def test_without_flags_the_measured_columns_are_taken_and_reported(write):
    names = ["depth", "age", "ageMedianBacon", "d18O", "d18O_error", "temperature", "sampleCount"]
    columns = [{"variableName": name, "TSid": name, "units": "cal yr BP"} for name in names]
    found = inspect(write("a.lpd", lipd(columns, "1,10,12,3,4,5,6\n2,20,22,4,4,5,6\n")))
    assert found.table[["record", "year"]].to_numpy().tolist() == [["d18O", 1930], ["d18O", 1940]]
    assert "measured columns were taken (d18O)" in found.assumptions[0]


@pytest.mark.parametrize(
    ("units", "year"), [("AD", 2), ("yr BP", 1948), ("ka", -50), ("b2k", 1998)]
)
def test_units_count_for_more_than_names(write, units, year):
    file = lipd([{"variableName": "age", "units": units}, proxy("a")], "2,0.5\n")
    assert inspect(write("a.lpd", file)).table["year"].tolist() == [year]


def test_a_declared_missing_value(write):
    file = lipd([YEAR, proxy("a")], "1,0.5\n2,-7\n", missingValue=-7)
    assert inspect(write("a.lpd", file)).table["value"].tolist() == [0.5]


def test_a_garbled_member_name_is_matched_by_its_tail(write):
    file = lipd([YEAR, proxy("a")], "1,2\n", "K\u20102.paleo1.csv", member="KΓÇÉ2.paleo1.csv")
    assert inspect(write("a.lpd", file)).table["value"].tolist() == [2]


def test_a_zip_of_files_equals_the_folder(write, tmp_path):
    files = {"a.lpd": FLAGGED, "b.lpd": lipd([YEAR, proxy("b")], "1,2\n"), "README.txt": b"Hello"}
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, content in files.items():
            archive.write(write(f"folder/{name}", content), name)
    assert inspect(tmp_path / "all.zip").table.equals(inspect(tmp_path / "folder").table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FLAGGED[:300], "damaged or cut short"),
        (b"<html>404</html>", "is damaged"),
        (b"", "is damaged"),
        (lipd([YEAR, proxy("a")], "1,2\n", member="other.csv"), "lacks its table"),
        (lipd([YEAR, proxy("a")], "1,2\n2\n"), "not valid LiPD"),
        (lipd([YEAR, proxy("a")], "1,2\n2,x\n3,4\n"), "line 2: 'x'"),
    ],
    ids=["truncated", "web page", "empty", "no table", "short row", "text"],
)
def test_a_damaged_file_in_a_folder_stops_the_job(write, tmp_path, content, message):
    write("good.lpd", FLAGGED)
    write("bad.lpd", content)
    with pytest.raises(InputError, match=f"bad.lpd.*{message}"):
        inspect(tmp_path)


@given(position=st.integers(0, len(FLAGGED) - 1), byte=st.integers(0, 255))
def test_a_changed_byte_is_refused_or_harmless(write, position, byte):
    path = write("a.lpd", FLAGGED[:position] + bytes([byte]) + FLAGGED[position + 1 :])
    try:
        values = inspect(path).table["value"]
    except InputError:
        return
    np.testing.assert_array_equal(values, [1.5, 0.5])


def test_the_users_own_code_for_a_gap_applies(write):
    file = write("a.lpd", lipd([YEAR, proxy("a")], "1,0.5\n2,-7\n3,bdl\n4, 1.5\n"))
    assert inspect(file, missing=["-7", "bdl"]).table["value"].tolist() == [0.5, 1.5]
