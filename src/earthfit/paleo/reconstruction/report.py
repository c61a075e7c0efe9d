"""The sections of a reconstruction's report."""

import pandas as pd

from earthfit.language import mark, tr
from earthfit.paleo.reconstruction import figures
from earthfit.paleo.reconstruction.labels import MODEL_LABELS
from earthfit.paleo.reconstruction.methods import describe_methods
from earthfit.paleo.reconstruction.nests import FAR_OUTSIDE, OUTSIDE_SHARE
from earthfit.paleo.reconstruction.published import Published
from earthfit.paleo.reconstruction.repeats import LEADING_RECORDS
from earthfit.paleo.reconstruction.result import Reconstruction
from earthfit.report.figures import picture
from earthfit.report.page import Bullets, Listing, Section
from earthfit.report.sections import assumed_and_left_out
from earthfit.report.wording import decimals_for, number, p_value, ranged

_PROTOCOLS = {
    "default": mark("Default protocol (blocks)"),
    "paper_loo": mark("Published protocol (leave one out)"),
    "paper_split": mark("Published protocol (split)"),
}
_STRESSED = (MODEL_LABELS["ensemble"], MODEL_LABELS["published_ensemble"])


def sections(result: Reconstruction) -> list[Section]:
    """Return the report's body, from the result down to the methods."""
    return [
        _reconstruction(result),
        _skill(result),
        _fragility(result),
        _models(result),
        _proxies(result),
        _left_out(result),
        assumed_and_left_out(result.assumptions),
        describe_methods(result),
    ]


def _unit_digits(result: Reconstruction) -> int:
    """Return the decimals that show three figures of the target's standard deviation."""
    return decimals_for(result.reconstruction["observed"].std(), 3)


def _reconstruction(result: Reconstruction) -> Section:
    series = result.reconstruction
    caption = tr(
        "The reconstruction and its 90% band. Below, each nest with its number of records and its "
        "p-value; blue nests have significant skill, grey ones do not."
    )
    early = series.loc[: series["observed"].first_valid_index() - 1, "value"]
    damped = tr(
        "Before the calibration period the reconstruction has a standard deviation of "
        "{early:.2g}, against {observed:.2g} observed. Regression damps what it cannot predict, "
        "so a recent value beyond the curve is not thereby unprecedented: compare it with the "
        "band.",
        early=early.std(),
        observed=series["observed"].std(),
    )
    outside = tr(
        "{extrapolated:,} of {count:,} years are marked as extrapolated. In them, records that "
        "carry at least {outside_share:.0%} of the model's response lie outside their calibration "
        "range, or one lies {far_outside:g} standard deviations beyond it. The validation says "
        "less about those years.",
        extrapolated=series["extrapolated"].sum(),
        count=len(series),
        outside_share=OUTSIDE_SHARE,
        far_outside=FAR_OUTSIDE,
    )
    drawn = picture("reconstruction", caption, 3.6, figures.draw_reconstruction, result)
    return Section(
        tr("Reconstruction"), [drawn, damped, outside] if len(early) > 1 else [drawn, outside]
    )


def _skill(result: Reconstruction) -> Section:
    nests = _nests(result)
    line = result.scores.loc["default"].loc["straight_line"]
    baselines = tr(
        "Without any proxy, climatology scores an RE of 0 by definition, and a straight line in "
        "time scores {line} on the same held-out years.",
        line=ranged(line, "re"),
    )
    fit = picture(
        "calibration",
        tr(
            "The oldest nest in the calibration period. Shading alternates between the held-out "
            "blocks. Only the blue line shows skill: the dashed one has seen the values that it "
            "fits."
        ),
        2.6,
        figures.draw_calibration,
        result,
    )
    if result.null.empty:
        return Section(tr("Skill"), [nests, baselines, fit])
    null = picture(
        "null",
        tr(
            "What chance achieves. The whole procedure was repeated for {count} surrogate "
            "targets, which have the real one's trend and persistence but no link to the proxies. "
            "The lowest 1% of scores are gathered in the first bar.",
            count=len(result.null),
        ),
        0.3 + 1.8 * -(-len(result.nests) // 5),
        figures.draw_null,
        result,
    )
    return Section(tr("Skill"), [nests, baselines, null, fit])


def _nests(result: Reconstruction) -> Listing:
    digits = _unit_digits(result)
    return Listing(
        tr(
            "Held-out skill of each nest, with 90% intervals. RE above 0 beats the mean of the "
            "training years, and CE above 0 the mean of all calibration years. The adjusted "
            "p-value allows for having tried several nests."
        ),
        [tr("Years"), tr("Records"), "RE", "CE", "R", "p", tr("Adjusted p"), tr("90% band")],
        [
            [
                tr("{first} to {last}", first=start, last=nest["end"]),
                nest["records"],
                *(ranged(nest, score) for score in ("re", "ce", "r")),
                *(p_value(nest[p]) for p in ("p_value", "p_value_adjusted")),
                f"±{number(nest['half_width'], digits)}",
            ]
            for start, nest in result.nests.iterrows()
        ],
    )


def _fragility(result: Reconstruction) -> Section:
    if result.fragility.empty:
        return Section(tr("Fragility"))
    caption = tr(
        "Skill with each archive type, and each of the {leading_records} most influential "
        "records, left out of the whole procedure, with 90% intervals. A point far left of the "
        "blue line means that the nest leans on what was left out.",
        leading_records=LEADING_RECORDS,
    )
    height = 0.4 + 2.2 * -(-result.fragility["nest"].nunique() // 3)
    return Section(
        tr("Fragility"),
        [picture("fragility", caption, height, figures.draw_fragility, result)],
    )


def _models(result: Reconstruction) -> Section:
    if result.published is None:
        return Section(tr("Models"))
    scores, published = result.scores, result.published
    models = [model for model in MODEL_LABELS if model in scores.index.get_level_values("model")]
    constant = scores[scores["constant"]].drop("climatology", level="model").index
    warnings = [
        tr(
            "{model} only repeats the training mean. {protocol}.",
            model=tr(MODEL_LABELS[model]),
            protocol=tr(_PROTOCOLS[protocol]),
        )
        for protocol, model in constant
    ]
    weights = ", ".join(
        f"{tr(MODEL_LABELS[name])} {w:.2f}" for name, w in published.weights.items()
    )
    drawn = picture(
        "published",
        tr(
            "Each model's reconstruction under the published protocol; note the different scales. "
            "The ensemble's weights are {weights}.",
            weights=weights,
        ),
        0.6 + 1.5 * -(-published.reconstructions["model"].nunique() // 3),
        figures.draw_published,
        result,
        published.reconstructions,
    )
    details = [_all_scores(result, protocol, models) for protocol in _PROTOCOLS]
    return Section(
        tr("Models, under both protocols"),
        [
            _screening(result, published),
            _overview(scores, models),
            *details,
            Bullets(warnings),
            drawn,
        ],
    )


def _overview(scores: pd.DataFrame, models: list[str]) -> Listing:
    wide = scores[["re", "ce"]].unstack("protocol")
    return Listing(
        tr(
            "Every model on the oldest nest. The default protocol uses raw values and learns "
            "everything inside contiguous blocks; there the published ensemble keeps its window "
            "features, with a ten-year gap. Picking the best row of this table after the fact "
            "would overstate its skill."
        ),
        [
            tr("Model"),
            *(
                f"{name} {s}"
                for name in (tr("Default:"), tr("Paper, leave one out:"), tr("Paper, split:"))
                for s in ("RE", "CE")
            ),
        ],
        [
            [
                tr(MODEL_LABELS[model]),
                *(number(wide.loc[model, (s, p)]) for p in _PROTOCOLS for s in ("re", "ce")),
            ]
            for model in models
        ],
        bold=[*map(tr, _STRESSED)],
    )


def _screening(result: Reconstruction, published: Published) -> str:
    kept = tr(
        "The published method makes {features} features and keeps {features_kept}, from "
        "{records_kept} records, at p < 0.01.",
        features=published.features,
        features_kept=published.features_kept,
        records_kept=published.records_kept,
    )
    leak = (
        tr(
            "It screens them on the years that it later validates on, and its ten-year windows "
            "share data between neighbouring years."
        )
        if result.run.options["published_screening"] == "whole"
        else tr(
            "Here it screens inside each fold, but its ten-year windows share data between "
            "neighbouring years."
        )
    )
    moral = tr("So its scores flatter. They are shown for comparison, not as evidence of skill.")
    return f"{kept} {leak} {moral}"


def _all_scores(result: Reconstruction, protocol: str, models: list[str]) -> Listing:
    scores, unit = result.scores.loc[protocol], _unit_digits(result)
    digits = {"r": 2, "rmse": unit, "mae": unit, "re": 2, "ce": 2}
    return Listing(
        tr("{protocol}: all scores, with 90% intervals", protocol=tr(_PROTOCOLS[protocol])),
        [tr("Model"), *map(str.upper, digits)],
        [
            [
                tr(MODEL_LABELS[model]),
                *(ranged(scores.loc[model], *score) for score in digits.items()),
            ]
            for model in models
            if model in scores.index
        ],
        bold=[*map(tr, _STRESSED)],
        folded=True,
    )


def _proxies(result: Reconstruction) -> Section:
    used = result.records[result.records["used"]]
    unplaced = used[["latitude", "longitude"]].isna().any(axis=1).sum()
    caption = tr("Records in use; those in the oldest nest are larger and outlined.")
    if unplaced:
        caption += " " + tr("{unplaced} have no location.", unplaced=unplaced)
    world = (
        picture("map", caption, 4.1, figures.draw_map, result)
        if unplaced < len(used)
        else tr(
            "The files give no locations, so there is no map. Add a table with the columns "
            "record, latitude, longitude and archive to get one."
        )
    )
    availability = picture(
        "availability",
        tr("The selected records that reach back to each year, and the number in the nest in use."),
        2.2,
        figures.draw_availability,
        result,
    )
    leaders = Listing(
        tr(
            "The most influential records of the oldest nest, by their share of the model's "
            "response."
        ),
        [tr("Record"), tr("Site"), tr("Archive"), tr("Variable"), tr("Share")],
        [
            [name, row["site"], tr(row["archive"]), tr(row["variable"]), f"{row['influence']:.0%}"]
            for name, row in used.dropna(subset="influence").nlargest(10, "influence").iterrows()
        ],
        text_columns=4,
    )
    return Section(tr("Proxies"), [world, availability, leaders])


def _left_out(result: Reconstruction) -> Section:
    records = result.records
    dropped = records[~records["used"]].sort_values("reason", kind="stable")
    counts = [
        *(
            [tr("Records"), tr(why), f"{n:,}"]
            for why, n in dropped["reason"].value_counts().items()
        ),
        *(
            [tr("Files or columns"), tr(why), f"{n:,}"]
            for why, n in result.skipped["reason"].value_counts().items()
        ),
    ]
    opening = tr(
        "Of {read:,} records read, {used:,} are used.",
        read=len(records),
        used=records["used"].sum(),
    )
    if (dropped["reason"] == "ends too early").any():
        opening += " " + tr(
            "An earlier --end admits more of them, at the cost of a shorter calibration."
        )
    tally = Listing(
        tr("records.csv and skipped.csv name each one."),
        [tr("What"), tr("Reason"), tr("Count")],
        counts,
        text_columns=2,
    )
    each = Listing(
        tr("Every dropped record"),
        [tr("Record"), tr("Site"), tr("Reason"), tr("Particulars")],
        [[name, row["site"], tr(row["reason"]), row["detail"]] for name, row in dropped.iterrows()],
        text_columns=4,
        folded=True,
    )
    return Section(
        tr("What was left out"), [opening, *(table for table in (tally, each) if table.rows)]
    )
