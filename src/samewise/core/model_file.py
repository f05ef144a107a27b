"""A model as a versioned JSON file."""

import json
import re
from dataclasses import asdict
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

from samewise.core.errors import SamewiseError
from samewise.core.model import FORMAT, Learner, Model

if TYPE_CHECKING:
    from pydantic import ValidationError

_MARK = "samewise_model"
# A list of strings or numbers, as `json.dumps` indents it.
_PLAIN_LIST = re.compile(r'\[\n(?: +(?:"(?:[^"\\\n]|\\.)*"|[-+.\w]+),?\n)+ *\]')


def model_json(model: Model) -> str:
    text = json.dumps({_MARK: FORMAT, **asdict(model)}, indent=2, ensure_ascii=False)
    # On one line each, so that levels and their chances can be read.
    return _PLAIN_LIST.sub(lambda found: json.dumps(json.loads(found[0]), ensure_ascii=False), text)


def _learner_problem(learner: Learner) -> str | None:
    numbers = [learner.intercept, *learner.coefficients]
    if not learner.features or not (
        learner.trees or len(learner.coefficients) == len(learner.features)
    ):
        return "its learner does not have a coefficient for each feature"
    for tree in learner.trees:
        size = len(tree.feature)
        numbers += tree.number
        if not (size and size == len(tree.number) == len(tree.below) == len(tree.above)):
            return "a tree's lists differ in length"
        # Children come after their parent, so every walk ends.
        for node, (feature, *children) in enumerate(
            zip(tree.feature, tree.below, tree.above, strict=True)
        ):
            first = node + 1 if feature >= 0 else -1
            if not -1 <= feature < len(learner.features) or not (
                first <= min(children) and max(children) < size
            ):
                return "a tree leads to a node or a feature that is not there"
    return None if all(map(isfinite, numbers)) else "its learner has a number that is not finite"


def _problem(model: Model) -> str | None:
    if model.learner and (problem := _learner_problem(model.learner)):
        return problem
    if not 0 < model.threshold <= 1:
        return "its threshold is no probability"
    if not all(
        0 <= n < 1e30 for n in (model.fit.matches, model.fit.neighbours, model.fit.lookalikes)
    ):
        return "an expected number of pairs is no count"
    if not 0 < model.fit.boost < 1e30:
        return "its boost is no factor"
    for weights in model.fit.weights:
        rows = [row for chances in weights.chances.values() for row in asdict(chances).values()]
        if "alone" not in weights.chances or any(
            len(row) != len(weights.levels) for row in (*rows, weights.says)
        ):
            return f"{weights.name!r} does not have a chance for each of its levels"
        # Restated for a value of usual rarity, a chance may pass 1.
        if not all(0 <= chance < 1e9 for row in rows for chance in row):
            return f"{weights.name!r} has a chance that is negative or no number"
    return None


def damaged(path: Path | str, problem: str) -> SamewiseError:
    return SamewiseError(
        f"The model {path} is damaged: {problem}. Restore it, or fit anew with --save-model."
    )


def first_mistake(error: "ValidationError") -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"


def read_model(path: Path) -> Model:
    try:
        return parse_model(path.read_bytes(), path)
    except OSError as error:
        raise SamewiseError(f"Cannot read the model {path}: {error.strerror}.") from error


def parse_model(text: str | bytes, path: Path | str) -> Model:
    # Pydantic takes a tenth of a second to import, and most jobs read no model.
    from pydantic import TypeAdapter, ValidationError

    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(path, "it is not valid JSON") from error
    version = data.get(_MARK) if isinstance(data, dict) else None
    if not isinstance(version, int):
        raise SamewiseError(f"{path} is not a samewise model. Make one with --save-model.")
    if version > FORMAT:
        raise SamewiseError(
            f"The model {path} has format {version}, from a newer samewise; "
            f"this one reads up to format {FORMAT}. Upgrade samewise."
        )
    try:
        model = TypeAdapter(Model).validate_python(data)
    except ValidationError as error:
        raise damaged(path, first_mistake(error)) from error
    if problem := _problem(model):
        raise damaged(path, problem)
    return model
