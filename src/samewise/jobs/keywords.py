"""The options of `dedupe`, `link` and `link_panel`, in Python and on the command line.

An option is declared here and nowhere else. A recipe reads it from `job.given`.
"""

from functools import partial
from typing import Annotated, TypedDict

from samewise.core.keywords import About, options_in
from samewise.jobs import forms as f

output = partial(About, "Output")
columns = partial(About, "Columns")
matching = partial(About, "Matching")
learning = partial(About, "Learning")
reuse = partial(About, "Reuse")
review = partial(About, "Review")
accuracy = partial(About, "Accuracy")
scale = partial(About, "Scale")


class _Rows(TypedDict, total=False):
    id: Annotated[
        f.Text,
        columns("COLUMN", "The column that names each row; LEFT=RIGHT where two tables differ."),
    ]
    ignore: Annotated[f.Names, columns("COLUMN", "Do not take this column as evidence.")]


class ColumnKeywords(_Rows, total=False):
    """Which columns count and how, in any table but a panel."""

    use: Annotated[f.Names, columns("COLUMN", "Take only the columns so named as evidence.")]
    fields: Annotated[
        f.TextFor, columns("COLUMN=KIND", "Say what a column holds, such as a category or a date.")
    ]
    block: Annotated[
        f.Names,
        matching("RULE", "Compare only rows that agree on a rule, such as `last_name[:1]+zip`."),
    ]


class JobKeywords(_Rows, total=False):
    """Those of every job."""

    output: Annotated[
        f.File,
        output("FILE", "Where the table goes: a file, in its suffix's format, or `URL#table`."),
    ]
    summary: Annotated[f.File, output("FILE", "Write the run's figures as JSON.")]
    report: Annotated[f.File, output("FILE", "Write one HTML page that explains the run.")]
    hide_values: Annotated[f.Flag, output("", "Leave the records' values out of the report.")]
    merged: Annotated[
        f.File, output("FILE", "Also write one row for each entity, with gaps filled.")
    ]
    merge_rules: Annotated[
        f.TextFor,
        output(
            "COLUMN=RULE",
            "Which value a merged row keeps: common (the default), longest, `newest:COLUMN`, "
            "`oldest:COLUMN` or `source:NAME`.",
        ),
    ]
    threshold: Annotated[
        f.Probability, matching("CHANCE", "The least probability of a link; 0.5 by default.")
    ]
    labels: Annotated[
        f.Table, learning("FILE", "Pairs as left_id,right_id,label, with 1 for a match or 0.")
    ]
    save_model: Annotated[f.File, reuse("FILE", "Save the model as JSON.")]
    model: Annotated[f.SavedModel, reuse("FILE", "Use a saved model instead of fitting one.")]
    review_sheet: Annotated[
        f.File, review("FILE", "Write the pairs to review, as .xlsx or .csv, to fill in.")
    ]
    review_threshold: Annotated[
        f.Number, review("CHANCE", "Review pairs from here to the threshold; 0.1 by default.")
    ]
    review_sample: Annotated[
        f.SampleSize, review("COUNT", "Instead, review this many pairs, drawn by score.")
    ]
    threshold_from: Annotated[
        f.Table, review("FILE", "Take the threshold from a filled-in review sample.")
    ]
    false_link_cost: Annotated[f.Cost, review("COST", "What a false link costs; 1 by default.")]
    missed_link_cost: Annotated[
        f.Cost, review("COST", "What a missed link costs. The threshold then minimises the loss.")
    ]
    truth: Annotated[
        f.Table,
        accuracy(
            "FILE",
            "What to measure against: who each row is, as id,entity; all the matches, as "
            "left_id,right_id; or a filled-in review sample.",
        ),
    ]
    by: Annotated[
        f.Names, accuracy("COLUMN", "Give link rates and errors for each group of this column.")
    ]
    memory: Annotated[
        f.Size, scale("SIZE", "The most to use, such as 4GB. By default, 80% of the machine's.")
    ]
    threads: Annotated[
        f.Threads, scale("COUNT", "How many work at once; one for each core by default.")
    ]
    engine: Annotated[f.Engine, scale("NAME", "Where the job runs: local (the default) or spark.")]
    master: Annotated[
        f.Text, scale("URL", "Spark's master, such as spark://host:7077. By default, this machine.")
    ]
    progress: Annotated[
        f.Callback,
        scale("FUNCTION", "Is called with each stage, its steps done, and all its steps."),
    ]


class _LastingIds(TypedDict, total=False):
    previous: Annotated[f.Table, reuse("FILE", "An earlier output, whose entity ids are kept.")]
    crosswalk: Annotated[f.File, reuse("FILE", "List what became of each earlier id.")]


class MatchKeywords(ColumnKeywords, JobKeywords, total=False):
    """Those of both `dedupe` and `link`."""

    same: Annotated[f.Same, columns("LEFT=RIGHT", "Pair two differently named columns.")]
    method: Annotated[
        f.Method,
        matching(
            "NAME",
            "The scorer: em, rules, logistic, forest, boosted or tuned. "
            "By default em, or with labels whichever does best on them.",
        ),
    ]
    aliases: Annotated[f.Table, matching("FILE", "A table whose rows list names of one thing.")]
    edges: Annotated[f.Tables, matching("FILE", "A table of record ids and their neighbours.")]
    rule: Annotated[
        f.Names, matching("CONDITION", "Link where this holds, as in `jaro_winkler(name) > 0.9`.")
    ]
    veto: Annotated[
        f.Names,
        matching("CONDITION", "Never link where this holds, as in `left.died < right.seen`."),
    ]
    train_on: Annotated[
        f.Text, learning("COLUMN[+COLUMN]", "Take labels from an identifier, and learn without it.")
    ]
    feature: Annotated[
        f.Names, learning("EXPRESSION", "Learn from only these, such as `levenshtein(name)`.")
    ]


class DedupeKeywords(MatchKeywords, _LastingIds, total=False):
    unique_within: Annotated[
        f.Text, matching("COLUMN", "Keep rows that agree here, as on `source`, out of one entity.")
    ]
    resolver: Annotated[
        f.Resolver,
        matching("NAME", "How links become entities: average (the default), components or dbscan."),
    ]
    min_points: Annotated[
        f.MinPoints, matching("COUNT", "For dbscan, the records in reach of a core; 3 by default.")
    ]


class LinkKeywords(MatchKeywords, total=False):
    keep: Annotated[f.Keep, output("SIDE", "Also keep the unlinked rows of left, right or all.")]
    cardinality: Annotated[
        f.ChosenCardinality,
        matching("NAME", "auto (the default), one-to-one, many-to-one, one-to-many, many-to-many."),
    ]


class PanelKeywords(JobKeywords, _LastingIds, total=False):
    columns: Annotated[
        f.TextFor, columns("ROLE=COLUMN", "Say which column plays a role, such as org_id or year.")
    ]
    method: Annotated[
        f.PanelMethod, matching("NAME", "The scorer: weighted (the default), em or logistic.")
    ]
    min_score: Annotated[
        f.Number, matching("SCORE", "The least weighted score of a link; 7 by default.")
    ]
    weights: Annotated[
        f.NumberFor,
        matching(
            "NAME=NUMBER",
            "Set the weight of last, first, middle, suffix, gender, salutation or title.",
        ),
    ]
    nicknames: Annotated[f.Nicknames, matching("FILE", "More nicknames, as name,nickname.")]
    fold_repeats: Annotated[
        f.Flag, matching("", "Give a person's second row in a filing the same id.")
    ]
    follow_mergers: Annotated[f.Flag, matching("", "Link across a change of EIN.")]


# Every job's options. Only `method` is declared twice; here it is that of `dedupe` and `link`.
OPTIONS = options_in(PanelKeywords) | options_in(LinkKeywords) | options_in(DedupeKeywords)
