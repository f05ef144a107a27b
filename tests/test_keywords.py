import inspect
import pydoc

import numpy as np
import pandas as pd
import pytest

import samewise as sw
from samewise.core.keywords import options_of

CALLS = {job: ["absent.csv"] for job in (sw.dedupe, sw.link_panel, sw.profile)}
CALLS[sw.link] = ["absent.csv"] * 2


@pytest.mark.parametrize("job", CALLS)
def test_help_shows_and_describes_each_keyword(job):
    text, parameters = pydoc.render_doc(job), inspect.signature(job).parameters
    assert parameters["id"].default is None
    for keyword in options_of(job):
        assert parameters[keyword].kind is inspect.Parameter.KEYWORD_ONLY
        assert f"    {keyword}=" in text


@pytest.mark.parametrize("job", CALLS)
def test_every_keyword_refuses_a_wrong_value_before_a_table_is_read(job):
    for keyword in options_of(job):
        wrong = {"min_score": "high", "review_threshold": "high", "memory": [4]}.get(keyword, -1.5)
        with pytest.raises(sw.SamewiseError, match=keyword.removesuffix("s").replace("_", ".")):
            job(*CALLS[job], **{keyword: wrong})


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"treshold": 0.9}, "dedupe has no option 'treshold'. Did you mean 'threshold'"),
        ({"cardinality": "one-to-one"}, "dedupe has no option 'cardinality'"),
        ({"threshold": 2}, "a probability, above 0 and at most 1, not 2"),
        ({"threshold": "high"}, "a probability, above 0 and at most 1, not 'high'"),
        ({"threshold": True}, "a probability"),
        ({"false_link_cost": float("inf")}, "a number above 0"),
        ({"use": 5}, "a text or a list of texts, not 5"),
        ({"use": ["name", 5]}, "a text or a list of texts, not this list"),
        ({"threads": 0}, "from 1 to 1024"),
        ({"min_points": 0}, "above 0"),
        ({"min_points": 2}, "belongs to --resolver dbscan"),
        ({"labels": [(1, 2, 1)]}, "--labels is a path or a table, not this list"),
        ({"fields": ["zip=postcode"]}, "fields is a dict"),
        ({"same": {"a": 5}}, "LEFT=RIGHT"),
        ({"hide_values": "no"}, "True or False"),
        ({"resolver": "single"}, "one of average, components, dbscan"),
    ],
)
def test_a_mistake_is_named(keywords, message):
    with pytest.raises(sw.SamewiseError, match=message):
        sw.dedupe("absent.csv", **keywords)


@pytest.mark.parametrize("collection", [set, iter, np.array, pd.Index])
def test_names_come_in_any_collection_and_none_is_the_default(people, collection):
    ignore = collection(["email", "phone"])
    result = sw.dedupe(people[0][:100], ignore=ignore, resolver=None, threshold=np.float32(0.5))
    assert {"email", "phone"} <= set(result.summary["left_out"])
    assert set(result.summary["provenance"]["options"]) == {"ignore", "threshold"}


@pytest.mark.parametrize("output", ["summary", "save_model", "merged", "review_sheet", "output"])
@pytest.mark.parametrize("read", ["labels", "aliases", "edges", "truth", "previous", "model"])
def test_no_output_replaces_what_an_option_reads(tmp_path, read, output):
    (path := tmp_path / "kept.csv").write_text("kept")
    refit = (read, output) == ("model", "save_model")
    with pytest.raises(sw.SamewiseError, match="not valid JSON" if refit else "input"):
        sw.dedupe("absent.csv", **{read: path, output: path})
    assert path.read_text() == "kept"


def test_the_repr_of_a_result_is_one_short_line(people):
    result = sw.dedupe(people[0][:100])
    assert f"records=100, entities={result.summary['entities']}." in repr(result)
    assert len(repr(result)) < 100
