"""Say in plain words whether a reconstruction has skill."""

import pandas as pd

from earthfit.language import tr, tr_count
from earthfit.paleo.options import span_text
from earthfit.paleo.verdicts import FEWEST_SURROGATES, SIGNIFICANT
from earthfit.report.wording import in_a_row


def state_finding(
    nests: pd.DataFrame, scores: pd.DataFrame, fragility: pd.DataFrame, surrogates: int
) -> str:
    """Give the verdict on the oldest nest, then what most qualifies it."""
    oldest = nests.iloc[0]
    subject = tr_count(
        "The reconstruction from {start}, based on {count} record,",
        "The reconstruction from {start}, based on {count} records,",
        int(oldest["records"]),
        start=nests.index[0],
    )
    evidence = tr("held-out RE {re:z.2f}, CE {ce:z.2f}", re=oldest["re"], ce=oldest["ce"])
    if surrogates < FEWEST_SURROGATES:
        return tr(
            "{subject} has not been tested for skill ({evidence}): that takes at least "
            "{fewest_surrogates} surrogates. Noise alone often gives scores above zero.",
            subject=subject,
            evidence=evidence,
            fewest_surrogates=FEWEST_SURROGATES,
        )
    evidence = tr(
        "{evidence}, p = {p_value:.3f} against {surrogates} surrogate targets",
        evidence=evidence,
        p_value=oldest["p_value"],
        surrogates=surrogates,
    )
    line = scores.loc[("default", "straight_line"), "re"]
    reliance = _reliance(nests, fragility, nests.index[0])
    verdict = _verdict(oldest, line, subject, evidence, reliance)
    return " ".join(filter(None, [verdict, _younger_nests(nests, fragility)]))


def _verdict(oldest: pd.Series, line: float, subject: str, evidence: str, reliance: str) -> str:
    if not oldest["significant"]:
        return tr(
            "{subject} has no significant skill ({evidence}). Unrelated series with the target's "
            "trend and persistence are often fitted as well, so its variations should not be read "
            "as those of the index.",
            subject=subject,
            evidence=evidence,
        )
    if oldest["re"] <= max(line, 0):
        rival = (
            tr("a straight line in time (RE {line:.2f})", line=line)
            if line > 0
            else tr("the calibration mean")
        )
        return tr(
            "{subject} has weak skill at best. It is significantly better than chance "
            "({evidence}), but no better than {rival}{reliance}.",
            subject=subject,
            evidence=evidence,
            rival=rival,
            reliance=reliance,
        )
    return tr(
        "{subject} has significant skill ({evidence}). Its 90% band is ±{half_width:.2g} in "
        "the target's units{reliance}.",
        subject=subject,
        evidence=evidence,
        half_width=oldest["half_width"],
        reliance=reliance,
    )


def _reliance(nests: pd.DataFrame, fragility: pd.DataFrame, start: int) -> str:
    """Name the record or archive type without which a nest would not pass the test."""
    rows = fragility[
        (fragility["nest"] == start) & (fragility["re"] <= nests.loc[start, "re_needed"])
    ]
    if rows.empty:
        return ""
    weakest = rows.sort_values(["records", "re"], ascending=[False, True]).iloc[0]
    name = weakest["left_out"]
    what = (
        tr("the record {name}", name=name)
        if weakest["kind"] == "record"
        else tr("the {name} archive", name=tr(name))
    )
    return tr(
        "; without {what}, RE falls to {re:z.2f}, within the range of chance",
        what=what,
        re=weakest["re"],
    )


def _younger_nests(nests: pd.DataFrame, fragility: pd.DataFrame) -> str:
    younger = nests.iloc[1:]
    if younger.empty:
        return ""
    if nests["significant"].iloc[0]:
        failing = younger[~younger["significant"]]
        spans = in_a_row([*map(span_text, failing.index, failing["end"])])
        return tr("There is no significant skill in {spans}.", spans=spans) if spans else ""
    passing = younger[younger["p_value_adjusted"] <= SIGNIFICANT]
    if passing.empty:
        most = younger["records"].max()
        if younger["significant"].any():
            return tr(
                "No younger nest, with up to {most} records, passes either, once the number of "
                "nests is allowed for.",
                most=most,
            )
        return tr("No younger nest, with up to {most} records, passes either.", most=most)
    start, first = passing.index[0], passing.iloc[0]
    reliance = _reliance(nests, fragility, start)
    return tr(
        "The nest from {start} ({records} records) does have skill (RE {re:z.2f}, p = "
        "{p_value_adjusted:.3f} allowing for {count} nests){reliance}.",
        start=start,
        records=first["records"],
        re=first["re"],
        p_value_adjusted=first["p_value_adjusted"],
        count=len(nests),
        reliance=reliance,
    )
