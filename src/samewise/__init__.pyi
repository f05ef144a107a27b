"""The public names. Editors read this file, and so does `__init__.py`."""

from . import distances as distances
from .blocking.predicates import add_predicate as add_predicate
from .core.errors import SamewiseError as SamewiseError
from .core.model import Model as Model
from .fields.custom import add_kind as add_kind
from .fields.kind import Comparison as Comparison
from .fields.kind import Key as Key
from .fields.kind import Kind as Kind
from .fields.kind import Level as Level
from .fields.registry import register_kind as register_kind
from .jobs.dedupe import dedupe as dedupe
from .jobs.evaluation.evaluate import evaluate as evaluate
from .jobs.guided.learner import ActiveLearner as ActiveLearner
from .jobs.guided.train import train as train
from .jobs.inference.crosstab import crosstab as crosstab
from .jobs.inference.pool import pool as pool
from .jobs.inference.regress import regress as regress
from .jobs.link import link as link
from .jobs.match_weights import match_weights as match_weights
from .jobs.panel.inspecting import compare_panel as compare_panel
from .jobs.panel.inspecting import fit_panel as fit_panel
from .jobs.panel.inspecting import predict_panel as predict_panel
from .jobs.panel.link import link_panel as link_panel
from .jobs.panel.tuning import tune as tune
from .jobs.privacy.encode import encode as encode
from .jobs.privacy.encode import keygen as keygen
from .jobs.privacy.release import release as release
from .jobs.profile import profile as profile
from .jobs.registry.registry import Registry as Registry
from .jobs.result import ConvergenceWarning as ConvergenceWarning
from .jobs.result import Result as Result

__version__: str
