"""Link two directories of restaurants with a classifier of one's own design.

python restaurants.py LEFT RIGHT MATCHES NEW_LEFT NEW_RIGHT OUTPUT

The directories are JSON lists with id, name, street_address, postal_code, phone, latitude and
longitude. MATCHES is a CSV file with two columns of ids, for the first two directories.
"""

import sys
from pathlib import Path

import polars as pl

import samewise as sw

FEATURES = [
    "levenshtein(name)",
    "levenshtein(street_address)",
    "present(street_address)",
    "difference(longitude)",
    "difference(latitude)",
    "present(phone)",
    "equal(phone)",
]


def directory(path):
    """One writes (212) 555-0199 and the other 2125550199, so keep only the digits."""
    table = pl.read_json(path, infer_schema_length=None)
    return table.with_columns(pl.col("phone").str.replace_all(r"\D", ""))


left, right, matches, new_left, new_right, output = sys.argv[1:]
model = Path(output).with_suffix(".model.json")

# Cross-validates the recipes, five of them for imbalanced classes, and tunes the best.
trained = sw.train(
    directory(left),
    directory(right),
    labels=matches,
    block="minhash(name+street_address+phone+postal_code, 0.05)",
    feature=FEATURES,
    cardinality="one-to-one",  # the matching of greatest total probability
    save_model=model,
)
for tried in trained.summary["cross_validation"]:
    print("{recipe:52} precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}".format(**tried))
print("\nChosen:", trained.summary["scorer"])
for feature, share in trained.summary["importance"].items():
    print(f"{feature:30} {share:.0%}")

links = sw.link(directory(new_left), directory(new_right), model=model, output=output)
print(f"\n{links.table.height} links between the new directories are in {output}.")
