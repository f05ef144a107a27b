import json
import subprocess
import sys

import polars as pl
import pytest
from helpers import dedupe_f1, f1, found_pairs, links_of, pairs_of, two_files

import samewise as sw
from samewise.jobs.demo import messy_people

TRIO = pl.DataFrame(
    {
        "id": ["a", "b", "c", "d", "e"],
        "name": ["Ann Lindqvist"] * 3 + ["Bo Okafor", "Cy Marchetti"],
        "email": ["ann.l@example.org"] * 3 + ["bo@example.com", "cy@example.net"],
    }
)
GERMAN = {"label": "gleich"}


def labels(*rows):
    return pl.DataFrame(rows, ["left_id", "right_id", "label"], orient="row")


@pytest.fixture(scope="module")
def files():
    left, right, true = two_files(1200)
    return left, right, true, pl.DataFrame(sorted(true), ["ours", "theirs"], orient="row")


@pytest.mark.parametrize("resolver", ["average", "components", "dbscan"])
def test_a_yes_is_always_together_and_a_no_never(resolver):
    found = found_pairs(
        sw.dedupe(TRIO, labels=labels(("a", "c", 0), ("d", "e", 1)), resolver=resolver)
    )
    assert ("d", "e") in found
    assert ("a", "c") not in found


def test_labels_bind_whatever_the_model_says(people):
    table, truth = people
    true, ids = sorted(pairs_of(table["id"], truth)), table["id"]
    no = true[::150]
    yes = [(ids[i], ids[i + 1]) for i in range(0, 40, 4) if truth[i] != truth[i + 1]]
    given = labels(*((*pair, 0) for pair in no), *((*pair, 1) for pair in yes))
    found = found_pairs(sw.dedupe(table, labels=given))
    assert not found & set(no)
    assert found >= {tuple(sorted(pair)) for pair in yes}
    assert f1(found, set(true)) > 0.9


@pytest.mark.parametrize("pair", [(0, 1), (2, 3), (4, 5)])
def test_a_no_between_identical_rows_leaves_their_copies_together(pair):
    table = TRIO[[0] * 6 + [3, 4]].with_columns(id=pl.int_range(8))
    sizes = sw.dedupe(table, labels=labels((*pair, 0))).table["entity_size"]
    assert sizes.max() == 5


def test_large_entities_merge_on_two_yeses(people):
    table, truth = people
    ids = table.select("id", person=truth).group_by("person").agg("id").sort("person")["id"]
    one, other = ids.filter(ids.list.len() == 4).head(2).to_list()

    def size(*pairs):
        found = sw.dedupe(table, labels=labels(*((*pair, 1) for pair in pairs))).table
        return found.filter(id=one[0])["entity_size"].item()

    assert size((one[0], other[0])) == 5
    assert size((one[0], other[0]), (one[1], other[1])) == 8


def test_labels_outrank_vetoes_and_automatic_cardinality(files):
    left, right, true, _ = files
    (a, b), (c, d), (e, g) = sorted(true)[:3]
    given = labels((a, b, 1), (a, d, 1), (e, g, 0))
    found = links_of(sw.link(left, right, labels=given))
    assert {(a, b), (a, d)} <= found
    assert not {(c, d), (e, g)} & found
    assert links_of(sw.link(left, right, labels=given, veto="1 = 1")) == {(a, b), (a, d)}
    with pytest.raises(sw.SamewiseError, match=f"'{a}'.*one-to-one"):
        sw.link(left, right, labels=given, cardinality="one-to-one")


def test_a_no_holds_through_a_chain_of_links():
    result = sw.link(TRIO, TRIO, rule="email", labels=labels(("a", "b", 0)))
    partners = {one: {r for left, r in links_of(result) if left == one} for one in "abc"}
    assert not any("b" in partners[x] and partners[x] & partners["a"] for x in "abc")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": labels(("a", "b", 1), ("b", "c", 1), ("a", "c", 0))}, "'a' and 'c'.*'b'"),
        ({"labels": labels(("a", "b", 1), ("b", "a", 0))}, "contradict"),
        ({"labels": labels(("a", "z", 1))}, "'z'"),
        ({"labels": labels(("a", "b", "perhaps"))}, "'perhaps'"),
        ({"labels": labels(("a", "b", 1)), "unique_within": "email"}, "'a' and 'b'.*unique"),
        ({"labels": labels(("a", "b", "no")).rename({"label": "verdict"})}, "'verdict'"),
        ({"labels": labels(("a", "b", 0)).select(pl.nth(0, 1), ok="label", by=7)}, "'ok'"),
        ({"labels": labels(*[("a", "b", "Ja"), ("a", "d", "Nein")] * 3).rename(GERMAN)}, "gleich"),
        ({"labels": pl.DataFrame({"id": ["a", "b"], "entity": ["d", "d"]})}, "lists entities"),
        ({"labels": TRIO}, "left_id, right_id"),
        ({"method": "forest"}, "--labels"),
        ({"method": "logistic", "labels": labels()}, "--labels"),
        ({"method": object()}, "predict_proba"),
        ({"train_on": "id"}, "No two records"),
        ({"train_on": "emial"}, "'email'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(sw.SamewiseError, match=message):
        sw.dedupe(TRIO, **options)


@pytest.mark.parametrize(
    "text",
    [
        "left_id,right_id,label\na,c,0\nd,e,1\n",
        "Left ID;Right ID;Label\r\n\r\na;c;No\r\n;;\r\nd;e; YES \r\nb;d;\r\n",
        "one,other,match\nc,a,FALSE\ne,d,1.0\n",
    ],
)
def test_a_labels_file_may_be_typed_in_many_ways(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    clean = sw.dedupe(TRIO, labels=labels(("a", "c", 0), ("d", "e", 1))).table
    assert sw.dedupe(TRIO, labels=tmp_path / "labels.csv").table.equals(clean)


def test_a_list_without_a_header_keeps_its_first_pair(tmp_path):
    (tmp_path / "labels.csv").write_text("d,e\na,b\n")
    assert ("d", "e") in found_pairs(sw.dedupe(TRIO, labels=tmp_path / "labels.csv"))


@pytest.mark.parametrize("method", ["auto", "em", "logistic", "forest"])
@pytest.mark.parametrize("said", [(1, 1, 1), (0,)])
def test_a_few_labels_of_one_class_do_no_harm(files, method, said):
    left, right, true, _ = files
    pairs = sorted(true)
    given = labels(*((pairs[i][0], pairs[i + 1 - x][1], x) for i, x in enumerate(said)))
    assert f1(links_of(sw.link(left, right, labels=given, method=method)), true) > 0.95


def test_part_of_a_list_of_matches_is_not_taken_for_all(files):
    left, right, true, matches = files
    result = sw.link(left, right, labels=matches.head(60).select("theirs", "ours"))
    assert f1(links_of(result), true) > 0.95
    assert "unknown" in result.summary["notes"][0]


@pytest.mark.parametrize("method", ["em", "logistic", "forest", "boosted"])
def test_a_trained_model_applies_to_new_files(files, tmp_path, method):
    left, right, _, matches = files
    sw.link(left, right, labels=matches, method=method, save_model=tmp_path / "m.json")
    text = (tmp_path / "m.json").read_text()
    assert json.loads(text)["method"] == method
    assert not any(name in text for name in left["last_name"].drop_nulls() if len(name) > 6)
    *new, true = two_files(1200, seed=5)
    assert f1(links_of(sw.link(*new, model=tmp_path / "m.json")), true) > 0.95


def test_a_saved_forest_needs_no_scikit_learn_and_is_checked(files, tmp_path):
    left, right, _, matches = files
    path = tmp_path / "m.json"
    sw.link(left, right, labels=matches, method="forest", save_model=path)
    left.write_csv(tmp_path / "l.csv")
    right.write_csv(tmp_path / "r.csv")
    script = (
        "import sys; sys.modules['sklearn'] = None; import samewise as sw;"
        "assert sw.link('l.csv', 'r.csv', model='m.json').table.height"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    model = json.loads(path.read_text())
    model["learner"]["trees"][0]["below"][0] = 0
    for broken in (model, model | {"learner": None}):
        path.write_text(json.dumps(broken))
        with pytest.raises(sw.SamewiseError, match="damaged"):
            sw.link(left, right, model=path)


@pytest.mark.parametrize(("method", "least"), [("auto", 0.97), ("forest", 0.9)])
def test_features_of_your_own_with_few_labels(method, least):
    table, truth = messy_people(1000, seed=3)
    learner, person = sw.ActiveLearner(table), dict(zip(table["id"], truth, strict=True))
    for _ in range(20):
        pair = learner.next_pair()
        learner.label(pair, person[pair.left_id] == person[pair.right_id])
    features = ["jaro(first_name)", "jaro(last_name)", "levenshtein(birth_date)", "jaro(address)"]
    result = learner.result(feature=features, method=method)
    assert f1(found_pairs(result), pairs_of(table["id"], truth)) > least


def test_any_classifier_can_be_passed(files, tmp_path):
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.neighbors import KNeighborsClassifier

    left, right, true, matches = files
    options = {"labels": matches.head(40), "save_model": tmp_path / "m.json"}
    trees = ExtraTreesClassifier(10, random_state=0)
    assert f1(links_of(sw.link(left, right, method=trees, **options)), true) > 0.95
    result = sw.link(left, right, method=KNeighborsClassifier(), labels=matches.head(40))
    assert f1(links_of(result), true) > 0.95
    with pytest.raises(sw.SamewiseError, match="JSON"):
        sw.link(left, right, method=KNeighborsClassifier(), **options)


def test_learned_blocking_shows_its_rules_and_keeps_its_recall(people):
    table, truth = people
    true = pairs_of(table["id"], truth)
    result = sw.dedupe(table, labels=labels(*((*pair, 1) for pair in sorted(true)[:3])))
    rules = result.summary["blocking_rules"]
    assert rules[-1]["recall_so_far"] > 0.98
    assert all(0 < rule["recall"] <= 1 and rule["pairs"] > 0 for rule in rules)
    assert f1(found_pairs(result), true) > dedupe_f1(table, truth) - 0.005


@pytest.mark.parametrize(
    ("predicate", "one", "other", "neither"),
    [
        ("whole", "Elm  Street", "elm street", "elm road"),
        ("token", "12 elm street", "elm road", "oak lane"),
        ("integer", "no 012 elm", "12 oak", "120 elm"),
        ("near_integer", "12 elm", "13 oak", "15 elm"),
        ("first3", "elm street", "elmer", "elk"),
        ("first5", "elm street", "elms tower", "elmsford"),
        ("first7", "elm street", "elmstree", "elm strand"),
        ("gram4", "xbrook", "the broom", "bro x"),
        ("gram6", "x brooklyn", "a brookl", "brooks"),
        ("tfidf", "the elm", "elm a", "oak"),
    ],
)
def test_predicates(predicate, one, other, neither):
    table = pl.DataFrame({"id": [1, 2, 3], "place": [one, other, neither]})
    assert found_pairs(sw.dedupe(table, rule="1 = 1", block=f"{predicate}(place)")) == {(1, 2)}


def test_an_identifier_gives_labels_and_is_no_evidence():
    table, truth = messy_people(1200, seed=3)
    member = pl.when(pl.int_range(pl.len()) % 3 > 0).then("M" + (truth + 5000).cast(pl.String))
    result = sw.dedupe(table.with_columns(member=member), train_on="member")
    assert "member" in result.summary["left_out"]
    assert result.summary["labels"]["matches"] > 100
    assert f1(found_pairs(result), pairs_of(table["id"], truth)) > 0.93


def test_the_train_command_compares_recipes(files, command, tmp_path):
    left, right, _, matches = files
    for name, table in (("l", left), ("r", right), ("m", matches)):
        table.write_csv(tmp_path / f"{name}.csv")
    features = ["--feature", "jaro(last_name)", "--feature", "equal(birth_date)"]
    done = command("train", "l.csv", "r.csv", "--labels", "m.csv", "-o", "o.csv", *features)
    assert done.returncode == 0, done.stderr
    for shown in ("precision", "condensed neighbours", "balanced forest", "jaro(last_name)"):
        assert shown in done.stdout
    assert command("link", "l.csv", "r.csv", "--labels", "m.csv", "-o", "m.csv").returncode == 2


def test_ids_whose_zeros_a_spreadsheet_dropped():
    table = TRIO.with_columns(id=pl.Series(["001", "002", "003", "040", "500"]))
    assert ("040", "500") in found_pairs(sw.dedupe(table, labels=labels((40, 500, 1))))
    unclear = table.with_columns(pl.col("id").replace("003", "0040"))
    with pytest.raises(sw.SamewiseError, match="'40'"):
        sw.dedupe(unclear, labels=labels((40, 500, 1)))


def test_the_output_of_a_link_is_a_list_of_matches():
    left = two_files(100)[0].head(30)
    links = sw.link(left, left).table
    assert sw.link(left, left, labels=links).summary["labels"]["matches"] == links.height
