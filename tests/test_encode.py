"""Encoded tables link as clear ones do, and only if they were made alike."""

import json
import stat

import polars as pl
import pytest
from helpers import dedupe_f1, f1, groups, links_of, table_of, two_files

import samewise as sw
from samewise.fields import cleaning
from samewise.fields.encoded import STAMP

LEFT, RIGHT, TRUE = two_files()


def encoded(left, right, secret, first=None, **second):
    one = sw.encode(left, secret_file=secret, id="id", **first or {})
    return one.table, sw.encode(
        right, secret_file=secret, id="id", schema=one.schema, **second
    ).table


def by_id(table):
    return table.sort("id")


@pytest.fixture(scope="module")
def both(secret):
    return encoded(LEFT, RIGHT, secret)


@pytest.mark.parametrize(
    "options", [{}, {"filters": "field"}, {"balance": True}, {"fold": True}, {"flip": 0.1}], ids=str
)
def test_encoded_tables_are_linked_and_deduplicated(options, secret, people):
    assert f1(links_of(sw.link(*encoded(LEFT, RIGHT, secret, options))), TRUE) > 0.95
    table = by_id(sw.encode(people[0], secret_file=secret, id="id", **options).table)
    assert dedupe_f1(table, people[1]) > 0.93


def test_strangers_are_linked_only_where_they_share_a_first_name_and_a_home(secret):
    strangers = LEFT.filter(~pl.col("id").is_in([left for left, _ in TRUE]))
    links = sw.link(*encoded(strangers, RIGHT, secret)).table
    pairs = links.join(LEFT, left_on="left_id", right_on="id").join(
        RIGHT, left_on="right_id", right_on="id"
    )
    juniors = (pl.col(name) == pl.col(f"{name}_right") for name in ("first_name", "last_name"))
    assert pairs.height < 0.03 * RIGHT.height
    assert pairs.height - pairs.filter(juniors).height <= 6


def test_a_table_of_few_fields_with_gaps_has_keys_that_bridge_them(secret, people):
    def with_gaps(name, turn):
        return pl.when(pl.col("id") % 9 != turn).then(name)

    names = ("first_name", "last_name", "birth_date", "zip")
    table = people[0].select("id", *(with_gaps(name, turn) for turn, name in enumerate(names)))
    assert dedupe_f1(by_id(sw.encode(table, secret_file=secret, id="id").table), people[1]) > 0.8


def test_a_handful_of_rows_with_a_couple_among_them(secret):
    table = table_of(
        "id|name|born|address|email|policy_no",
        "1|Ann Lee|1980-01-31|1 Oak St|lees@example.org|P1001",
        "2|Ann Lee|31/01/1980|9 Elm Rd||P1001",
        "3|Tom Lee|1978-06-02|1 Oak St|lees@example.org|P1001",
        "4|Raj Patel|1990-11-15|4 Mill Lane||P2002",
        "5|Raj Pattel|1990-11-15|4 Mill Ln||",
    )
    assert groups(by_id(sw.encode(table, secret_file=secret, id="id").table)) == "AABCC"


def test_a_decoy_does_not_make_a_sparse_row_somebody(secret):
    table = table_of("id|first_name|last_name", *(f"{n}|Ann|Lee" for n in range(5)), "5||", "6||")
    assert groups(by_id(sw.encode(table, secret_file=secret, id="id").table)) == "AAAAABC"


def test_an_encoded_table_survives_other_formats_and_frames(both, tmp_path):
    expected = links_of(sw.link(*both))
    both[0].write_csv(tmp_path / "left.csv")
    assert links_of(sw.link(tmp_path / "left.csv", both[1].to_pandas())) == {
        (str(left), right) for left, right in expected
    }


def test_saved_models_labels_and_reports_work_on_encodings(both, tmp_path):
    result = sw.link(*both, save_model=tmp_path / "model.json")
    assert links_of(sw.link(*both, model=tmp_path / "model.json")) == links_of(result)
    labels = pl.DataFrame(sorted(TRUE), ["left_id", "right_id"], orient="row")
    assert f1(links_of(sw.link(*both, labels=labels, method="logistic")), TRUE) > 0.97
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert not any(cell[:12] in page for cell in both[0]["filter_record"])


def test_results_pass_no_encoding_on(both, tmp_path):
    sw.dedupe(both[0], merged=tmp_path / "merged.csv")
    assert "filter" not in (tmp_path / "merged.csv").read_text()
    assert not {c for c in sw.link(*both).table.columns if "filter" in c or "key" in c}
    assert sw.dedupe(both[0]).table.columns == ["id", "entity_id", "entity_size", "confidence"]


def test_a_clear_column_may_be_named_like_an_encoded_one():
    table = table_of("filter_name|city", "Ann Lee|Leeds", "Ann Lee|Leeds", "Raj Patel|York")
    assert groups(table) == "AAB"


def test_an_id_keeps_its_name_and_is_found_by_the_linker(secret):
    left = sw.encode(LEFT.rename({"id": "case"}), secret_file=secret, id="case")
    right = sw.encode(RIGHT, secret_file=secret, id="id", schema=left.schema)
    assert left.table.columns[0] == "case"
    assert f1(links_of(sw.link(left.table, right.table)), TRUE) > 0.95


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t.rename({"first_name": "given", "last_name": "surname", "zip": "plz"}), {}),
        (lambda t: t.select(reversed(t.columns)).with_columns(income=pl.col("id") * 7.5), {}),
        (
            lambda t: t.with_columns(
                birth_year=pl.col("birth_date").str.head(4),
                birth_month=pl.col("birth_date").str.slice(5, 2).cast(pl.Int8),
                birth_day=pl.col("birth_date").str.tail(2),
            ).drop("birth_date"),
            {},
        ),
        (
            lambda t: t.with_columns(
                full_name=pl.col("last_name") + ", " + pl.col("first_name")
            ).drop("first_name", "last_name"),
            {},
        ),
        (
            lambda t: t.rename({"first_name": "pn", "last_name": "usuel", "city": "where"}),
            {"same": ["first_name=pn", "last_name=usuel", "city=where"]},
        ),
    ],
    ids=["renamed", "reordered", "date split", "name joined", "paired"],
)
def test_the_second_party_may_name_and_split_its_columns_otherwise(change, options, secret):
    full = RIGHT.drop_nulls()
    expected = by_id(encoded(LEFT, full, secret)[1])["filter_record"]
    found = by_id(encoded(LEFT, change(full), secret, **options)[1])["filter_record"]
    assert (found == expected).mean() > 0.98


def test_a_field_may_be_lacking_but_not_overlooked(secret):
    first = sw.encode(LEFT, secret_file=secret, id="id")
    options = {"secret_file": secret, "id": "id", "schema": first.schema}
    with pytest.raises(sw.SamewiseError, match=r"--same city=COLUMN.*where"):
        sw.encode(RIGHT.rename({"city": "where"}), **options)
    second = sw.encode(RIGHT.drop("phone", "email"), **options)
    assert second.summary["lacking"] == ["phone", "email"]
    assert f1(links_of(sw.link(first.table, second.table)), TRUE) > 0.93


def test_tables_that_were_not_made_alike_are_refused(both, secret, tmp_path):
    sw.keygen(tmp_path / "other")
    newer = both[1].with_columns(pl.col(STAMP).str.replace("format 1", "format 2"))
    for right, message in (
        (encoded(LEFT, RIGHT, tmp_path / "other")[1], "different secrets"),
        (sw.encode(RIGHT, secret_file=secret, fold=True).table, "different schemas"),
        (RIGHT, "not made by `samewise encode`"),
        (both[1].drop(STAMP), "lost its column"),
        (newer, "Upgrade samewise"),
        (both[1].with_columns(pl.col("filter_record").str.head(100)), "one length"),
    ):
        for job in (sw.link, sw.dedupe):
            with pytest.raises(sw.SamewiseError, match=message):
                job(both[0], right)


def test_a_change_to_cleaning_is_refused_and_not_matched_to_nothing(both, secret, monkeypatch):
    schema = sw.encode(LEFT, secret_file=secret).schema
    monkeypatch.setattr(cleaning, "anyascii", lambda letter: {"ü": "ue"}.get(letter, "?"))
    with pytest.raises(sw.SamewiseError, match="cleaned otherwise"):
        sw.encode(RIGHT, secret_file=secret, schema=schema)
    with pytest.raises(sw.SamewiseError, match="different schemas"):
        sw.link(both[0], sw.encode(LEFT, secret_file=secret).table)


def test_format_1_is_what_it_was(secret):
    """If this fails, stored encodings no longer meet new ones: raise `privacy.schema.FORMAT`."""
    table = table_of(
        "id|name|dob|sex|address|city|zip|phone|email|ssn",
        "1|Zoë O'Neil|31/01/1980|F|1 N Oak St|Köln|2134|(212) 555-0101|Zo@a.org|078-05-1120",
    )
    row = sw.encode(table, secret_file=secret, id="id").table.row(0, named=True)
    assert row[STAMP] == "format 1 schema c68e88a1bc89919f secret bb51ec9a1071a76e"
    assert row["key_first_birth"] == "rcn5vju7qmdc"
    assert row["filter_record"][:40] == "s9i1lMI1xJJBRfLjV+yHrKI0pwPL2g5g+IroyaHI"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"samewise_schema": 2}, "format 2"),
        ({"samewise_schema": None}, "not a samewise schema"),
        ({"keys": ["key_last"]}, "no key 'key_last'"),
        ({"fields": []}, "damaged"),
        ({"fields": [{"kind": "sex", "columns": [], "weights": {"sex": 1}}]}, "damaged"),
        ({"hardening": {"flip": 0.9}}, "flips too many"),
    ],
)
def test_a_damaged_schema_is_refused(change, message, secret, tmp_path):
    path = tmp_path / "schema.json"
    sw.encode(LEFT.head(50), secret_file=secret, save_schema=path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(sw.SamewiseError, match=message):
        sw.encode(RIGHT, secret_file=secret, schema=path)


def test_a_secret_is_private_new_and_never_replaced(tmp_path):
    paths = tmp_path / "a", tmp_path / "b"
    for path in paths:
        sw.keygen(path)
    before = paths[0].read_text()
    with pytest.raises(sw.SamewiseError, match="never replaces"):
        sw.keygen(paths[0])
    with pytest.raises(sw.SamewiseError, match="also an input"):
        sw.encode(LEFT, secret_file=paths[0], save_schema=paths[0])
    with pytest.raises(sw.SamewiseError, match="could not be made again"):
        sw.encode(LEFT, secret_file=paths[1], save_schema=paths[0])
    assert before == paths[0].read_text() != paths[1].read_text()
    assert stat.S_IMODE(paths[0].stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "weak",
    [
        "",
        "hunter2",
        "correct horse battery staple, and then some more words",
        "CorrectHorseBatteryStapleAndThenSomeMoreWordsToo",
        "ab" * 32,
        bytes(range(128, 160)).hex(),
        "9f86d081884c7d659a2feaa0c55ad015",
    ],
)
def test_a_weak_secret_is_refused_and_not_repeated(weak, tmp_path):
    (tmp_path / "key").write_text(weak)
    for path, message in ((tmp_path / "key", "weak"), (weak or "x", "never the secret itself")):
        with pytest.raises(sw.SamewiseError, match=message) as caught:
            sw.encode(LEFT, secret_file=path)
        assert not weak or weak not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_secret_may_be_saved_again_by_an_editor(encoding, secret, tmp_path):
    (tmp_path / "key").write_text(f" {secret.read_text().upper()}\r\n", encoding)
    (tmp_path / "key").chmod(0o644)
    with pytest.warns(UserWarning, match="chmod 600"):
        copied = sw.encode(LEFT.head(9), secret_file=tmp_path / "key", id="id")
    assert by_id(copied.table).equals(
        by_id(sw.encode(LEFT.head(9), secret_file=secret, id="id").table)
    )


def test_tokens_are_private_and_never_replaced(secret, tmp_path):
    options = {"secret_file": secret, "output": tmp_path / "a.parquet"}
    sw.encode(LEFT, **options)
    path = tmp_path / "a.tokens.csv"
    tokens = pl.read_csv(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert tokens["id"].to_list() == LEFT["id"].to_list()
    assert set(tokens["token"]) == set(pl.read_parquet(tmp_path / "a.parquet")["id"])
    with pytest.raises(sw.SamewiseError, match="could not be made again"):
        sw.encode(LEFT, tokens=path, **options)
    with pytest.raises(sw.SamewiseError, match="could not be made again"):
        sw.dedupe(LEFT, output=path)
    with pytest.warns(UserWarning, match="tokens-2.csv"):
        sw.encode(LEFT, **options)
    assert pl.read_csv(path).equals(tokens)
    assert not set(pl.read_csv(tmp_path / "a.tokens-2.csv")["token"]) & set(tokens["token"])


def test_the_three_parties_by_command(command, tmp_path):
    LEFT.with_columns(own_left=pl.col("id")).write_csv(tmp_path / "a.csv")
    RIGHT.with_columns(own_right=pl.col("id")).write_csv(tmp_path / "b.csv")
    lines = (
        "keygen -o key",
        "encode a.csv --secret-file key --save-schema s.json -o a.parquet --disclose own_left "
        "--disclose sex --payload pa.csv",
        "encode b.csv --secret-file key --schema s.json -o b.parquet --disclose own_right "
        "--payload pb.csv",
        "link a.parquet b.parquet -o links.csv",
        "release links.csv pa.csv pb.csv --disclose own_left --disclose own_right "
        "--quasi sex -o out.csv",
    )
    runs = [command(*line.split()) for line in lines]
    assert [run.returncode for run in runs] == [0] * 5, [run.stderr for run in runs]
    assert f1(set(pl.read_csv(tmp_path / "out.csv")["own_left", "own_right"].rows()), TRUE) > 0.95
    assert ["has sex in the clear" in run.stderr for run in runs[1:3]] == [True, False]
    assert "could single out 100.0%" in runs[-1].stderr
    key = (tmp_path / "key").read_bytes().strip()[-64:]
    written = [path.read_bytes() for path in tmp_path.iterdir() if path.name != "key"]
    assert not any(key in text for text in [*written, *(run.stderr.encode() for run in runs)])
