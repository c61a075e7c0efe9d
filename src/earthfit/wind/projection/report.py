"""The sections of a projection's report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from earthfit.language import mark, tr
from earthfit.report.page import Listing, Picture, Section
from earthfit.report.sections import assumed_and_left_out, methods_section
from earthfit.report.wording import number, ranged, with_interval
from earthfit.wind.bayes.methods import EQUAL, HEADLINE
from earthfit.wind.labels import name_of, unit_text, with_unit
from earthfit.wind.maps import Atlas, Layer
from earthfit.wind.options import MethodOptions
from earthfit.wind.projection import figures
from earthfit.wind.projection.finding import case_name, checked, digits_for
from earthfit.wind.projection.result import Projection

_AGREEMENT = 0.8
_MOST_MAPS, _MOST_ROWS = 6, 300
_SHORT_NAMES = {HEADLINE: mark("Default"), EQUAL: mark("Equal"), "theta=free": mark("θ free")}
_REFERENCES = [
    "Tebaldi, Smith, Nychka and Mearns (2005). Quantifying uncertainty in projections of regional "
    "climate change: a Bayesian approach to the analysis of multimodel ensembles. Journal of "
    "Climate 18, 1524-1540.",
    "Smith, Tebaldi, Nychka and Mearns (2009). Bayesian modeling of uncertainty in ensembles of "
    "climate models. Journal of the American Statistical Association 104, 97-116.",
]


def sections(result: Projection) -> list[Section]:
    """Return the report's body."""
    meaning = tr(
        "The interval says where the change of a further driving model would fall. It cannot show "
        "errors that all the models share."
    )
    found = [Section(tr("Change"), [meaning, figures.changes(result), _cases(result)])]
    published: list[Picture | Listing] = [figures.posteriors(result), _methods(result)]
    if Atlas.suits(result.places):
        atlas = Atlas(result.places)
        found.append(Section(tr("Maps"), list(_maps(result, atlas))))
        published.append(_published_map(result, atlas))
    return [
        *found,
        Section(tr("The published method"), published),
        _check(result.check),
        Section(tr("Members"), [_members(result)]),
        assumed_and_left_out(result.assumptions, result.skipped),
        methods_section(list(_method(result)), _REFERENCES),
    ]


def _digits(row: pd.Series) -> int:
    return digits_for((row["q95"] - row["q05"]) / 2)


def _headline_name(result: Projection) -> str:
    lead = result.headline
    return with_unit(case_name(lead, labelled=result.grid is not None), lead["unit"])


def _cases(result: Projection) -> Listing:
    rows = result.posterior[result.posterior["method"] == HEADLINE]
    cells = [
        [
            case_name(row, labelled=result.grid is not None),
            unit_text(row["unit"]).strip(),
            number(row["observed"], _digits(row)),
            with_interval(row["q50"], row["q05"], row["q95"], _digits(row)),
            number(100 * row["p_increase"], 0),
            row["models"],
        ]
        for _, row in rows[:_MOST_ROWS].iterrows()
    ]
    header = [tr("Case"), tr("Unit"), tr("Reference"), tr("Change (90% interval)"),
              tr("Chance of a rise (%)"), tr("Driving models")]  # fmt: skip
    caption = tr("The cases under the default method. On a grid, each is the mean over the cells.")
    return Listing(caption, header, cells, text_columns=2, folded=len(cells) > 15)


def _methods(result: Projection) -> Listing:
    lead = result.headline
    rows = result.posterior[result.posterior["case"] == lead["case"]]
    digits = digits_for(rows["sd"].min())
    cells = [
        [
            name_of(row["method"]),
            *(
                number(row.get(name, np.nan), digits)
                for name in ("mean", "sd", "q05", "q95", "present_mean", "present_sd")
            ),
        ]
        for _, row in rows.iterrows()
    ]
    header = [
        tr("Method"),
        tr("Mean change"),
        tr("sd"),
        "5%",
        "95%",
        tr("Present-day mean"),
        tr("sd"),
    ]
    caption = tr(
        "{case}. Where tails are heavy, as in the first two rows, the sd is half the width of the "
        "central 68% interval.",
        case=_headline_name(result),
    )
    return Listing(caption, header, cells, bold=[name_of(HEADLINE)])


def _maps(result: Projection, atlas: Atlas) -> Iterator[Picture | str]:
    """Map the headline first, then its other variables, then its other periods and scenarios."""
    lead, labels = result.headline, ["variable", "scenario", "period"]
    rows = result.posterior.query("method == @HEADLINE and models > 1").drop_duplicates(labels)
    distance = (rows[labels] != lead[labels]) @ np.array([1, 2, 2])
    for count, index in enumerate(distance.sort_values(kind="stable").index[:_MOST_MAPS], start=1):
        row = rows.loc[index]
        low, middle, high = (
            result.statistic(row, q).sel(pooling=HEADLINE) for q in ("q05", "q50", "q95")
        )
        agreed = (result.statistic(row, "agreement") >= _AGREEMENT) & middle.notnull()
        layers = [
            Layer(middle, with_unit(tr("Change"), row["unit"]), diverging=True, marked=agreed),
            Layer((high - low) / 2, with_unit(tr("Spread"), row["unit"])),
        ]
        caption = tr(
            "{case}: the median change, and half the width of its 90% interval. Dots mark where at "
            "least 80% of the driving models agree on the sign.",
            case=case_name(row, labelled=True, without="season"),
        )
        yield atlas.picture(f"map-{count}", caption, layers)
    if len(rows) > _MOST_MAPS:
        yield tr("The other variables, periods and scenarios are in projection.nc.")


def _published_map(result: Projection, atlas: Atlas) -> Picture:
    lead = result.headline
    method = next(name for name in result.posterior["method"] if name not in (HEADLINE, EQUAL))
    mean, sd = (result.statistic(lead, name).sel(pooling=method) for name in ("mean", "sd"))
    layers = [
        Layer(mean, with_unit(tr("Mean change"), lead["unit"]), diverging=True),
        Layer(sd, with_unit(tr("sd"), lead["unit"])),
    ]
    caption = tr(
        "{case}. {method}: the mean and standard deviation of the consensus.",
        case=case_name(lead, labelled=True, without="season"), method=name_of(method),
    )  # fmt: skip
    return atlas.picture("map-published", caption, layers)


def _check(check: pd.DataFrame) -> Section:
    title = tr("Each model left out in turn")
    if check.empty:
        return Section(title, [checked(check)])

    def in_percent(row: pd.Series, name: str, digits: int) -> str:
        return ranged(row, name, lambda share: number(100 * share, digits))

    cells = [
        [name_of(row["method"]), f"{row['cases']:,}", in_percent(row, "coverage", 0),
         number(row["crps"]), "" if row["method"] == EQUAL else in_percent(row, "skill", 1)]
        for _, row in check.iterrows()
    ]  # fmt: skip
    header = [
        tr("Method"),
        tr("Cases"),
        tr("Coverage (%)"),
        "CRPS",
        tr("Gain on equal weights (%)"),
    ]
    caption = tr(
        "The published method estimates the consensus, so it was not built to hold a single model. "
        "Read as a forecast, it would be judged like this."
    )
    listing = Listing(caption, header, cells, bold=[name_of(HEADLINE)])
    return Section(title, [checked(check), figures.coverage(check), listing])


def _members(result: Projection) -> Listing:
    lead = result.headline
    rows = result.members[result.members["case"] == lead["case"]]
    weights = {name: own["weight"].to_numpy() for name, own in rows.groupby("method", sort=False)}
    cells = [
        [
            row["member"], row["model"],
            *(number(row[name], _digits(lead)) for name in ("bias", "change", "convergence")),
            *(number(100 * own[place], 0) for own in weights.values()),
        ]
        for place, (_, row) in enumerate(rows[rows["method"] == HEADLINE].iterrows())
    ]  # fmt: skip
    header = [
        tr("Member"),
        tr("Driving model"),
        tr("Bias"),
        tr("Change"),
        tr("Convergence"),
        *(tr(_SHORT_NAMES.get(name, name.replace("theta", "θ"))) for name in weights),
    ]
    caption = tr(
        "{case}. Bias is the present-day value less the reference's, and convergence is the change "
        "less the pooled mean. The last columns give each method's weights, in percent.",
        case=_headline_name(result),
    )
    return Listing(caption, header, cells, text_columns=2)


def _method(result: Projection) -> Iterator[str]:
    if result.subject.method:
        yield " ".join(result.subject.method)
    yield tr(
        "The default is the predictive distribution of a hierarchical model (after Smith et al. "
        "2009). Members of one driving model are averaged into one vote. Each vote's bias and "
        "change are normal around the true values, with a precision from a common Gamma "
        "distribution whose shape is at least 1. Values are standardised, so units do not matter."
    )
    yield _published_method(result.options)
    yield " ".join(
        tr(
            "{method}: sampling converged in {converged:,} of {cases:,} cases, with at least "
            "{draws:,.0f} effective draws.",
            method=name_of(row.method), converged=row.converged, cases=row.cases,
            draws=row.least_ess,
        )
        for row in result.sampling.itertuples()
    )  # fmt: skip


def _published_method(options: MethodOptions) -> str:
    published = [
        tr(
            "The published method (Tebaldi et al. 2005) gives each member a precision with a "
            "Gamma({a:g}, {b:g}) prior, which θ multiplies in the future. A free θ has a "
            "Gamma({c:g}, {d:g}) prior.",
            **dict(zip("abcd", options.priors, strict=True)),
        ),
        tr("These priors are in the data's own unit, on which the answer depends.")
        if options.native_units
        else tr("These priors are in units of the members' scatter."),
    ]
    if options.regression:
        published.append(tr("Future values are regressed on the bias."))
    if options.student_t:
        published.append(
            tr(
                "Errors follow Student's t with {freedom:g} degrees of freedom.",
                freedom=options.student_t,
            )
        )
    sampled = options.regression or options.student_t
    solver = (
        tr("It was solved by four Gibbs chains.") if sampled else tr("It was solved by quadrature.")
    )
    return " ".join([*published, solver])
