"""A store's settings, counters and model. They hold no value from the records."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache

from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.core.model_file import model_json, parse_model
from samewise.jobs.options import Options
from samewise.jobs.saved import load_model

# Raised whenever a kind cleans or keys a value differently, so that older indexes are made anew.
INDEX = 2


@dataclass(frozen=True)
class Settings:
    """The user's options, which every later fit takes up."""

    fields: Mapping[str, str] = field(default_factory=dict)
    use: Sequence[str] = ()
    ignore: Sequence[str] = ()
    same: Sequence[Sequence[str]] = ()
    threshold: float | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Whether the model is the user's own, and so is never fitted anew unasked.
    own_model: bool = False

    def options(self) -> Options:
        return Options(
            fields=self.fields,
            use=tuple(self.use),
            ignore=tuple(self.ignore),
            same=tuple((one, other) for one, other in self.same),
            threshold=self.threshold,
            aliases=self.aliases,
        )


@dataclass(frozen=True)
class Index:
    version: int = INDEX
    # The rules under which each record is filed, and the fields whose words are filed too.
    rules: Sequence[Sequence[str]] = ()
    searches: Sequence[str] = ()
    # By comparison, the two sums from which the usual frequency of a value follows.
    sharing: Mapping[str, Sequence[float]] = field(default_factory=dict)
    placeholders: Sequence[int] = ()
    # How many records have entered since the recent rows last settled.
    recent: int = 0


@dataclass(frozen=True)
class State:
    # Makes this store's entity ids its own.
    salt: str
    batch: int = 0
    # How many records were ever given a number; and how many records and entities there are.
    numbered: int = 0
    records: int = 0
    entities: int = 0
    id_column: str | None = None
    # Each column that has been seen, and its type.
    columns: Mapping[str, str] = field(default_factory=dict)
    sources: Sequence[str] = ()
    # The records and the matching pairs that there were at the last fit, and the pairs since.
    fitted_records: int = 0
    fitted_matches: int = 0
    new_matches: int = 0
    settings: Settings = field(default_factory=Settings)
    index: Index = field(default_factory=Index)
    # None until there are records.
    model: Model | None = None

    @property
    def fitted(self) -> Model:
        if self.model is None:
            raise SamewiseError("The registry is empty. Give it records with `registry add`.")
        return self.model

    def texts(self) -> dict[str, str | None]:
        figures = {name: value for name, value in asdict(self).items() if name != "model"}
        model = model_json(self.model) if self.model else None
        return {"state": json.dumps(figures), "model": model}


@lru_cache(maxsize=8)
def read_state(state: str, model: str | None, store: str) -> State:
    try:
        figures = json.loads(state)
        figures |= {"settings": Settings(**figures["settings"]), "index": Index(**figures["index"])}
        saved = load_model(parse_model(model, f"in {store}"), "dedupe") if model else None
        return State(**figures, model=saved)
    except (ValueError, TypeError, KeyError) as error:
        raise SamewiseError(
            f"The registry {store} is damaged. Restore it from a backup."
        ) from error
