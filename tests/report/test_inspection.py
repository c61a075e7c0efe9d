import pandas as pd

from earthfit.report.inspection import Inspection


def test_a_notebook_shows_the_assumptions_as_text():
    nothing = pd.DataFrame({"reason": []})
    found = Inspection({"Format": "CSV"}, nothing, nothing, nothing, ["<b>.csv: in K."])
    assert "<li>&lt;b&gt;.csv: in K.</li>" in found._repr_html_()
