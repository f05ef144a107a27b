"""What an encoded table and its schema do not show."""

import base64
import hashlib

import numpy as np
import polars as pl
import pytest

import samewise as sw
from samewise.jobs.demo import messy_people
from samewise.kernels.hashing import murmur3


@pytest.fixture(scope="module")
def town():
    """People whose surnames are as skewed as real ones."""
    table = messy_people(4000, seed=4, repeats=0)[0]
    surnames = table["last_name"].drop_nulls().unique(maintain_order=True)
    ranks = np.random.default_rng(0).zipf(1.3, table.height) % len(surnames)
    return table.with_columns(
        last_name=surnames.gather(ranks), id="person-" + table["id"].cast(str)
    )


def commonest(column):
    return column.drop_nulls().value_counts()["count"].max()


def bits_of(filters):
    return np.unpackbits(np.array([list(base64.b64decode(f)) for f in filters], np.uint8), axis=1)


def unkeyed_hashes(value):
    digests = [hashlib.new(name, value.encode()).digest() for name in ("md5", "sha1", "sha256")]
    for digest in [*digests, murmur3(pl.Series([value])).tobytes()]:
        yield from (digest.hex()[:12], base64.b64encode(digest)[:12].decode())
        yield base64.b32encode(digest)[:12].decode().lower()
        yield "".join("abcdefghijklmnopqrstuvwxyz234567"[byte % 32] for byte in digest[:12])


@pytest.mark.parametrize("filters", ["record", "field"])
def test_no_clear_value_and_no_unkeyed_hash_is_written(filters, town, secret, tmp_path):
    table, files = town.head(200), (tmp_path / "out.parquet", tmp_path / "schema.json")
    sw.encode(table, secret_file=secret, filters=filters, output=files[0], save_schema=files[1])
    written = pl.read_parquet(files[0]).write_csv() + files[1].read_text()
    written += str(pl.read_parquet_metadata(files[0]))
    # Shorter values turn up in random letters by chance.
    values = {value for column in table for value in column.drop_nulls() if len(value) > 6}
    values |= {"".join(filter(str.isalnum, value.lower())) for value in values}
    assert len(values) > 1000
    wanted = [*values, *(hashed for value in values for hashed in unkeyed_hashes(value))]
    assert not pl.Series([written]).str.contains_any([w for w in wanted if len(w) > 6]).item()


@pytest.mark.parametrize("filters", ["record", "field"])
def test_nothing_is_the_same_under_another_secret(filters, town, secret, tmp_path):
    sw.keygen(tmp_path / "other")
    one, other = (
        sw.encode(town.head(300), secret_file=key, filters=filters).table
        for key in (secret, tmp_path / "other")
    )
    assert not {c for column in one for c in column.drop_nulls()} & {
        c for column in other for c in column
    }


@pytest.mark.parametrize(
    "alike",
    [{}, {"zip": "02134", "city": "Boston"}, {"birth_date": "1980-01-31", "first_name": "Ann"}],
    ids=["as it is", "one postcode", "one birthday and first name"],
)
@pytest.mark.parametrize("lacking", [[], ["address"]], ids=str)
def test_no_default_column_reproduces_the_frequencies_of_surnames(alike, lacking, town, secret):
    table = town.drop(lacking).with_columns(
        **{name: pl.lit(value) for name, value in alike.items()}
    )
    forced = {name: name.replace("zip", "postcode") for name in alike}
    encoded = sw.encode(table, secret_file=secret, id="id", fields=forced).table
    both = encoded.join(table.select("id", "last_name"), on="id")
    surname = both.select(pl.len().over("last_name")).to_series()
    assert surname.max() > 500
    for name in encoded.columns[1:-1]:
        holders = both.select(pl.len().over(name)).to_series()
        assert holders.max() <= 6, name
        # A common surname does not make a value recur.
        assert holders.filter(surname > 100).mean() < 1.02, name


def test_filters_of_single_fields_do_reproduce_them(town, secret):
    encoded = sw.encode(town, secret_file=secret, filters="field").table
    assert commonest(encoded["filter_last"]) == commonest(town["last_name"])


def test_gaps_and_lengths_do_not_show(town, secret):
    encoded = sw.encode(town, secret_file=secret, id="id").table
    table = encoded.select("id").join(town, on="id", maintain_order="left")
    assert encoded.null_count().sum_horizontal().item() == 0
    weights = bits_of(encoded["filter_record"]).sum(axis=1)
    gaps = table.select(pl.sum_horizontal(pl.all().is_null())).to_series()
    for trait in (gaps, table["last_name"].str.len_chars()):
        assert abs(np.corrcoef(weights, trait)[0, 1]) < 0.25


def test_the_order_of_rows_does_not_show(town, secret):
    for options in ({}, {"id": "id"}):
        made = sw.encode(
            town.with_row_index("place"), secret_file=secret, disclose="place", **options
        )
        assert made.payload["id"].equals(made.table["id"])
        assert abs(np.corrcoef(made.payload["place"], np.arange(town.height))[0, 1]) < 0.1


def test_encoding_twice_does_not_reveal_the_noise(town, secret):
    one, other = (sw.encode(town, secret_file=secret, id="id", flip=0.1).table for _ in range(2))
    assert one.sort("id").equals(other.sort("id"))


def test_what_does_not_say_who_is_encoded_only_when_asked_for(town, secret):
    table = town.with_columns(diagnosis=pl.Series(["flu", "gout"] * 2000))
    assert "diagnosis" not in sw.encode(table, secret_file=secret).schema.json()
    asked = sw.encode(table, secret_file=secret, fields={"diagnosis": "category"})
    assert "diagnosis" in asked.schema.json()


def test_the_hardenings_do_what_they_say(town, secret):
    def bits(**options):
        table = sw.encode(town.head(500), secret_file=secret, id="id", **options).table
        return bits_of(table.sort("id")["filter_record"])

    assert set(bits(balance=True).sum(axis=1)) == {1024}
    assert bits(fold=True).shape == (500, 512)
    twice = pl.concat([town.drop_nulls().head(1)] * 500).drop("id")
    flipped = bits_of(sw.encode(twice, secret_file=secret, flip=0.1).table["filter_record"])
    assert (flipped != flipped.mean(axis=0).round()).mean() == pytest.approx(0.1, abs=0.005)
