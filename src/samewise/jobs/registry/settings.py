"""The options that a store keeps: they are given at its start, or to `refit`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from json import dumps
from typing import Any, TypedDict

from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.jobs.options import Names, Options, Same, flag_of, names, read_aliases, same_columns
from samewise.jobs.pipeline import saved_model
from samewise.jobs.registry.state import Settings, State
from samewise.tables import PathLike, TableLike

_ABOUT_COLUMNS = {"fields", "use", "ignore", "same"}


class Choices(TypedDict, total=False):
    """As for `dedupe`."""

    fields: Mapping[str, str] | None
    use: Names
    ignore: Names
    same: Same
    threshold: float | None
    aliases: TableLike | None
    model: Model | PathLike | None


def _own_model(options: Options) -> Model | None:
    model = saved_model(options, "dedupe")
    if model and (
        model.method != "em"
        or model.vetoes
        or model.unique_within
        or model.blocking.by_user
        or model.blocking.later
    ):
        raise SamewiseError(
            "A registry takes a model of the method em, fitted without --block, --veto and "
            "--unique-within. Fit such a one, or leave out --model."
        )
    return model


@dataclass(frozen=True)
class Chosen:
    """The options that one call gave."""

    settings: dict[str, Any]
    model: Model | None

    def for_refit(self, state: State) -> State:
        """The options about columns belong together: one that is given replaces them all."""
        kept = asdict(state.settings)
        if self.model or self.settings.keys() & _ABOUT_COLUMNS:
            kept = {name: value for name, value in kept.items() if name not in _ABOUT_COLUMNS}
        settings = replace(Settings(**kept | self.settings), own_model=self.model is not None)
        return replace(state, settings=settings, model=self.model or state.model)

    def for_batch(self, state: State) -> State:
        """A script may give the same options each time, but other ones need a refit."""
        if not state.batch:
            return self.for_refit(state)
        stored = asdict(state.settings)
        changed = [
            name
            for name, value in self.settings.items()
            if dumps(value, sort_keys=True) != dumps(stored[name], sort_keys=True)
        ]
        if self.model and self.model.fit != state.fitted.fit:
            changed.append("model")
        if changed:
            raise SamewiseError(
                f"The registry was set up with another {flag_of(changed[0])}. Leave it out, or "
                "change it for all of the records with `registry refit`."
            )
        return state


def chosen(given: Choices) -> Chosen:
    if unknown := set(given) - set(Choices.__annotations__):
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    options = Options(
        fields=dict(given.get("fields") or {}),
        use=names(given.get("use")),
        ignore=names(given.get("ignore")),
        same=same_columns(given.get("same")),
        threshold=given.get("threshold"),
        aliases=read_aliases(given.get("aliases")),
        model=given.get("model"),
    )
    settings = {name: getattr(options, name, None) for name in asdict(Settings())}
    settings = {name: value for name, value in settings.items() if value}
    return Chosen(settings, _own_model(options))
