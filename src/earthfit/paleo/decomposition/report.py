"""The sections of a decomposition's report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from earthfit.language import tr
from earthfit.paleo.decomposition import figures
from earthfit.paleo.decomposition._kernels import SIFTS
from earthfit.paleo.decomposition.result import Decomposition
from earthfit.paleo.decomposition.sifting import TEST_TRIALS
from earthfit.paleo.decomposition.significance import FEWEST_CYCLES
from earthfit.paleo.verdicts import FEWEST_SURROGATES
from earthfit.report.figures import picture
from earthfit.report.page import Listing, Section
from earthfit.report.sections import assumed_and_left_out, methods_section
from earthfit.report.wording import figures_of, number, p_value

_REFERENCES = (
    "Huang, Shen, Long et al. (1998). The empirical mode decomposition and the Hilbert spectrum "
    "for nonlinear and non-stationary time series analysis. Proceedings of the Royal Society of "
    "London A 454, 903-995.",
    "Wu and Huang (2009). Ensemble empirical mode decomposition: a noise-assisted data analysis "
    "method. Advances in Adaptive Data Analysis 1, 1-41.",
    "Torres, Colominas, Schlotthauer and Flandrin (2011). A complete ensemble empirical mode "
    "decomposition with adaptive noise. IEEE ICASSP 2011, 4144-4147.",
)


def sections(result: Decomposition) -> list[Section]:
    """Return the report's body, from the periods down to the methods."""
    modes = picture(
        "modes",
        tr(
            "The series, its modes and its trend; note the different scales. Red modes are "
            "significant, by their adjusted p-value. Grey years lie within one period of an end, "
            "which may distort the curve."
        ),
        0.5 + 0.66 * result.modes.shape[1],
        figures.draw_modes,
        result,
    )
    scales = picture(
        "scales",
        tr(
            "The modes regrouped by mean period. A mode with fewer than two cycles joins the "
            "trend. Grey years lie within one period of an end, for the panel's slowest mode."
        ),
        0.5 + 0.85 * result.periods["scale"].nunique(),
        figures.draw_scales,
        result,
    )
    return [
        _periods(result),
        Section(tr("Modes"), [modes]),
        Section(tr("Time scales"), [scales]),
        assumed_and_left_out(result.assumptions, result.skipped),
        _methods(result),
    ]


def describe_sifting(options: Mapping[str, Any]) -> str:
    """Say how a series was decomposed, in words that can be adapted for a paper."""
    pairs, noise = -(-options["trials"] // 2), options["noise"]
    method = {
        "emd": tr("Modes were found by empirical mode decomposition (Huang et al. 1998)."),
        "eemd": tr(
            "Modes were found by ensemble empirical mode decomposition (Huang et al. 1998; Wu and "
            "Huang 2009), with {pairs:,} pairs of trials that add and subtract white noise of "
            "{noise:g} standard deviations.",
            pairs=pairs,
            noise=noise,
        ),
        "ceemdan": tr(
            "Modes were found by complete ensemble empirical mode decomposition with adaptive "
            "noise (Huang et al. 1998; Wu and Huang 2009; Torres et al. 2011), with {pairs:,} "
            "pairs of trials that add and subtract successive modes of white noise, at {noise:g} "
            "standard deviations of the residual.",
            pairs=pairs,
            noise=noise,
        ),
    }[options["method"]]
    sifting = tr(
        "Each was sifted {sifts} times with natural cubic splines, and its mean period is twice "
        "the record's length over its number of zero crossings.",
        sifts=SIFTS,
    )
    return f"{method} {sifting}"


def sifting_references(options: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the papers that `describe_sifting` cites."""
    return _REFERENCES[: {"emd": 1, "eemd": 2, "ceemdan": 3}[options["method"]]]


def _periods(result: Decomposition) -> Section:
    table = _table(result)
    if not result.periods["excess_needed"].count():
        return Section(tr("Is a period real?"), [table])
    test = picture(
        "significance",
        tr(
            "Each mode's variance against that of red noise at the same period. Slow modes have "
            "few cycles, so chance moves them more. A significant mode shows extra variance near "
            "its period; that need not be a steady cycle, nor come from the climate."
        ),
        2.6,
        figures.draw_test,
        result,
    )
    return Section(tr("Is a period real?"), [table, test])


def _table(result: Decomposition) -> Listing:
    return Listing(
        tr(
            "Periods are in years, and the share is of the summed variances. The published method "
            "reports the mean period and the share. The peak period is where the mode has the "
            "most power. The ranges hold 90% of single trials; these carry added noise, so the "
            "value of their mean may lie outside. The adjusted p-value allows for the modes "
            "tested."
        ),
        [
            tr("Mode"),
            tr("Scale"),
            tr("Verdict"),
            tr("Mean period"),
            tr("In trials"),
            tr("Peak period"),
            tr("Share (%)"),
            tr("In trials"),
            "p",
            tr("Adjusted p"),
        ],
        [
            [
                tr(str(mode)),
                tr(row["scale"]),
                _verdict(row, result.run.options["surrogates"]),
                figures_of(row["period"]),
                _range(*map(figures_of, row[["period_lower", "period_upper"]])),
                figures_of(row["peak_period"]),
                number(100 * row["share"], 1),
                _range(*(number(100 * row[end], 1) for end in ("share_lower", "share_upper"))),
                *(p_value(row[p]) for p in ("p_value", "p_value_adjusted")),
            ]
            for mode, row in result.periods.iterrows()
        ],
        text_columns=3,
        bold=result.cycles.index.tolist(),
    )


def _verdict(row: pd.Series, surrogates: int) -> str:
    if row["significant"]:
        return tr("echoes {mode}", mode=row["echo_of"]) if row["echo_of"] else tr("significant")
    if row.name == "trend":
        return ""
    if surrogates < FEWEST_SURROGATES:
        return tr("not tested")
    return tr("too few cycles") if np.isnan(row["p_value"]) else tr("like noise")


def _range(lower: str, upper: str) -> str:
    return f"{lower}\u2013{upper}" if lower else ""


def _methods(result: Decomposition) -> Section:
    options, noise = result.run.options, result.noise
    paragraphs = [describe_sifting(options)]
    if noise:
        test = tr(
            "Modes with at least {fewest_cycles} cycles were tested against {surrogates:,} "
            "surrogates. These keep the series' cubic trend and its slow changes of variance, and "
            "redraw the rest as the sum of two AR(1) noises (lag-1 autocorrelations "
            "{persistence:.3f} and {fast_persistence:.2f}, the second with {fast_share:.0%} of "
            "the variance), fitted to the periodogram without its sharp peaks. The series and the "
            "surrogates were decomposed alike, and each mode's variance was compared with that of "
            "surrogate modes of the same period. The adjusted p-value is the share of surrogates "
            "in which any mode stands out as much. Each significant mode but the largest had to "
            "pass again, against surrogates that also hold the larger cycles.",
            fewest_cycles=FEWEST_CYCLES,
            surrogates=options["surrogates"],
            persistence=noise.persistence,
            fast_persistence=noise.fast_persistence,
            fast_share=noise.fast_share,
        )
        if noise.shocks is not None:
            spiky = tr("The series is spiky, so the surrogates redrew its own shocks.")
            test = f"{test} {spiky}"
        trials = tr(
            "The test's decompositions had up to {test_trials} trials.", test_trials=TEST_TRIALS
        )
        paragraphs.append(test if options["method"] == "emd" else f"{test} {trials}")
    return methods_section(paragraphs, sifting_references(options))
