"""The report's methods paragraph, written from the options of the run."""

from earthfit.language import tr
from earthfit.paleo.options import span_text
from earthfit.paleo.reconstruction.labels import MODEL_LABELS
from earthfit.paleo.reconstruction.network import SHORTEST_NEST
from earthfit.paleo.reconstruction.result import Reconstruction
from earthfit.report.page import Section
from earthfit.report.sections import methods_section
from earthfit.report.wording import in_a_row

_REFERENCES = (
    "Cook, Briffa and Jones (1994). Spatial regression methods in dendroclimatology: a review "
    "and comparison of two techniques. International Journal of Climatology 14, 379-402.",
    "Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. Machine Learning 63, 3-42.",
    "Racine (2000). Consistent cross-validatory model-selection for dependent data: hv-block "
    "cross-validation. Journal of Econometrics 99, 39-61.",
    "Westfall and Young (1993). Resampling-Based Multiple Testing: Examples and Methods for "
    "p-Value Adjustment. Wiley.",
)


def describe_methods(result: Reconstruction) -> Section:
    """Describe what was done, in words that can be adapted for a paper."""
    test = tr(
        "RE was compared with that of {count} surrogate targets, which keep the linear trend and "
        "redraw the rest as bias-corrected AR(1) noise; the adjusted p-value follows Westfall and "
        "Young (1993).",
        count=len(result.null),
    )
    band = tr(
        "The 90% band is the held-out RMSE times Student's t. It assumes that the proxies related "
        "to the index in the past as they do in the calibration period, and leaves out dating "
        "error. Each younger nest was shifted to meet the one before it over {shortest_nest} "
        "years, by an amount that fades to zero at the next join and is added to the band.",
        shortest_nest=SHORTEST_NEST,
    )
    published = tr(
        "The published protocol follows a 2021 reconstruction of the Northern Annular Mode by "
        "machine learning: 2- and 10-year means, variances and standard deviations, screening at "
        "p < 0.01, eight models, leave-one-out and split validation (the first third is held "
        "out), and a weighted mean of CatBoost, ExtraTrees (Geurts et al. 2006) and PCR. The "
        "paper states neither weights nor settings: the weights here are inversely proportional "
        "to the leave-one-out MSE, and the boosters are sized for about 50 samples."
    )
    paragraphs = [_describe_default(result), f"{test} {band}" if len(result.null) else band]
    paragraphs.append(published if result.published else "")
    return methods_section(paragraphs, _REFERENCES)


def _describe_default(result: Reconstruction) -> str:
    options, target = result.run.options, result.summary["target"]
    weights = result.nests.filter(like="weight_").iloc[0]
    members = ", ".join(
        f"{tr(MODEL_LABELS[name.removeprefix('weight_')])} ({weight:.2f})"
        for name, weight in weights.items()
    )
    windows = in_a_row([str(window) for window in options["window"]])
    features = (
        tr(
            ", with their trailing {windows}-year means, variances and standard deviations,",
            windows=windows,
        )
        if windows
        else ""
    )
    return tr(
        "Annual proxy values{features} were calibrated against {years} years of the index "
        "({span}). The models, with their weights in the oldest nest, were: {members}. "
        "Predictors were screened at p < {screen_p:g}, except for the inverse regression, which "
        "shrinks its slopes instead, and network PCR, which takes its components from all records "
        "before the calibration period. Skill was measured by RE and CE (Cook et al. 1994) in "
        "{blocks} contiguous blocks with a {gap}-year gap (Racine 2000). Scaling, screening, "
        "tuning and weights were learned inside each fold. Intervals on scores come from a block "
        "bootstrap of the held-out years.",
        features=features,
        years=target["years"],
        span=span_text(target["first"], target["last"]),
        members=members,
        screen_p=options["screen_p"],
        blocks=options["blocks"],
        gap=result.gap,
    )
