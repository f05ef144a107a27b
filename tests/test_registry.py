"""What a registry does with records, on SQLite and on PostgreSQL."""

import datetime as dt
import random
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from helpers import f1, found_pairs, pairs_of
from panels import surname
from stores import contents, execute, rows_like

import samewise as sw
from samewise.tables import read_table, write_table

# Two records that only the third shows to be one person.
HOME = {"id": 9001, "first_name": "Ottilie", "last_name": "Vandersloot", "phone": "415-777-2931"}
WORK = {"id": 9002, "birth_date": "1971-03-09", "email": "qz.fenwick77@example.org"}
BRIDGE = HOME | WORK | {"id": 9003}


@pytest.fixture
def local(tmp_path):
    with sw.Registry(tmp_path / "local.db") as opened:
        yield opened


@pytest.fixture
def table(people):
    return people[0].filter(people[1] < 600)


def entities(registry):
    return dict(registry.export().select("id", "entity_id").rows())


def grouped(registry):
    return pairs_of(*registry.export().select("id", "entity_id"))


def test_batches_score_as_one_dedupe_does(registry, people):
    table, true = people[0], pairs_of(people[0]["id"], people[1])
    batches = [registry.add(part) for part in table.iter_slices(300)]
    assert [one.summary["refitted"] for one in batches].count(False) >= 4
    assert f1(grouped(registry), true) > f1(found_pairs(sw.dedupe(table)), true) - 0.01
    everyone = registry.export()
    assert everyone.drop("entity_id").equals(table)
    assert batches[-1].summary["entities"] == everyone["entity_id"].n_unique()
    assert batches[-1].table.equals(everyone.tail(300))


def test_a_first_batch_of_one_record_freezes_nothing(local, people):
    table, true = people[0], pairs_of(people[0]["id"], people[1])
    for part in (table[:1], table[1:3], table[3:20], table[20:]):
        local.add(part)
    assert grouped(local) == found_pairs(sw.dedupe(table))
    assert f1(grouped(local), true) > 0.9


def test_a_register_without_duplicates_learns_what_a_match_is(local, people):
    table, first = people[0], people[1].is_first_distinct()
    local.add(table.filter(first))
    for part in table.filter(~first).iter_slices(100):
        local.add(part)
    true = pairs_of(table["id"], people[1])
    assert f1(grouped(local), true) > f1(found_pairs(sw.dedupe(table)), true) - 0.015


def test_adding_twice_and_matching_change_nothing(registry, store, table, tmp_path):
    first = registry.add(table)
    before = contents(store)
    table.reverse().select(reversed(table.columns)).write_csv(tmp_path / "again.csv")
    again = registry.add(tmp_path / "again.csv")
    assert again.table["entity_id"].reverse().equals(first.table["entity_id"])
    found = registry.match(table.drop("id"))
    assert (found["entity_id"] == first.table["entity_id"]).sum() > 0.99 * table.height
    assert contents(store) == before


def test_a_bridge_merges_and_its_loss_splits(registry, table):
    registry.add(table)
    home, work = registry.add(rows_like(table, HOME, WORK)).table["entity_id"]
    assert home != work
    merge = registry.add(rows_like(table, BRIDGE))
    survivor = merge.table["entity_id"].item()
    (retired,) = {home, work} - {survivor}
    assert set(merge.crosswalk.drop("records").rows()) == {
        (retired, survivor, "merged"),
        (survivor, survivor, "kept"),
    }
    assert registry.resolve(retired) == registry.resolve(survivor) == survivor

    assert registry.remove([9003]).summary["ids"]["split"] == 1
    now = entities(registry)
    assert {now[9001], now[9002]} & {home, work} == {survivor}
    assert now[9001] != now[9002]
    assert registry.history(retired).filter(old_id=retired)["event"].to_list() == ["merged"]
    registry.remove([9001, 9002])
    assert registry.resolve(retired) is None
    assert registry.history()["command"].to_list() == ["add"] * 3 + ["remove"] * 2
    with pytest.raises(sw.SamewiseError, match="never had an entity"):
        registry.resolve("0" * 32)


def test_a_known_id_with_new_values_is_an_update(registry, table):
    old = registry.add(pl.concat([table, rows_like(table, BRIDGE)])).table["entity_id"][-1]
    moved = registry.add(rows_like(table, BRIDGE | {"phone": "212-404-1188"}))
    assert (moved.summary["updated"], moved.table["entity_id"].item()) == (1, old)
    assert registry.export().filter(id=9003)["phone"].to_list() == ["212-404-1188"]
    # The id of a record passes to someone else, but that of its entity does not.
    other = table.drop_nulls().row(0, named=True)
    stranger = registry.add(rows_like(table, other | {"id": 9003}))
    assert stranger.table["entity_id"].item() == entities(registry)[other["id"]]
    assert registry.resolve(old) is None


def test_files_that_both_number_their_rows_need_a_source(local, people):
    one, other = (
        part.drop("id").with_row_index("id") for part in (people[0][:400], people[0][400:700])
    )
    local.add(one)
    with pytest.raises(sw.SamewiseError, match="name it with --source"):
        local.add(other)
    local.add(other, source="web")
    assert local.sync(other[:-1], source="web").summary["removed"] == 1
    local.remove([0], source="web")
    assert dict(local.export()["source"].value_counts().rows()) == {None: 400, "web": 298}


def test_without_ids_records_are_known_by_their_content(local, table):
    table = pl.concat([table, table[:1]]).drop("id")
    added = local.add(table).table
    assert local.add(table.reverse()).summary["added"] == 0
    assert local.add(local.export()).summary["added"] == 0
    local.remove(table=table[5:7])
    local.remove(added["record_id"][7])
    assert local.export().drop("record_id", "entity_id").equals(pl.concat([table[:5], table[8:]]))


def test_sync_applies_a_snapshot_unless_it_changes_too_much(registry, store, table):
    registry.add(table)
    renamed = pl.when(pl.col("id") == table["id"][50]).then(pl.lit("Quill")).otherwise("last_name")
    snapshot = pl.concat([table[10:].with_columns(last_name=renamed), rows_like(table, HOME)])
    before = contents(store)
    preview = registry.sync(snapshot, dry_run=True)
    assert "would be refused" in registry.sync(table[200:], dry_run=True).summary["notes"][0]
    with pytest.raises(sw.SamewiseError, match="Nothing was changed"):
        registry.sync(table[200:])
    assert contents(store) == before

    done = registry.sync(snapshot)
    assert [done.summary[name] for name in ("added", "updated", "removed")] == [1, 1, 10]
    assert done.crosswalk.equals(preview.crosswalk)
    assert registry.export().equals(done.table)
    assert registry.sync(table.clear(), max_change=1).summary["entities"] == 0
    assert not any(contents(store)[name] for name in ("keys", "counts", "recent_counts", "cleaned"))
    assert registry.add(table[:50]).summary["records"] == 50


def test_after_any_changes_the_counts_and_ids_are_those_of_the_records(local, people, tmp_path):
    rng, table = random.Random(1), people[0]
    local.add(table[:1500])
    seen = set(entities(local).values())
    for turn in range(6):
        before = entities(local)
        arriving = table.sample(60, seed=turn).with_columns(phone=pl.lit(None, pl.String))
        events = pl.concat(
            [
                local.add(arriving).crosswalk,
                (gone := local.remove(rng.sample(sorted(before), 40))).crosswalk,
            ]
        )
        after = entities(local)
        assert gone.summary["entities"] == len(set(after.values()))
        assert {before[id] for id in before if after.get(id) != before[id]} <= set(events["old_id"])
        seen |= set(after.values())
    assert {local.resolve(id) for id in seen} - {None} == set(after.values())
    local.remove(after)
    left = contents(f"sqlite:///{tmp_path / 'local.db'}")
    assert not any(left[name] for name in ("keys", "recent_keys", "counts", "recent_counts"))


def test_threads_may_share_a_registry(local, table):
    local.add(table)
    records = table.drop_nulls().head(12).to_dicts()
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(local.search, records))
    assert [one["entity_id"][0] for one in found] == [entities(local)[r["id"]] for r in records]


def test_labels_stay_binding(registry, table):
    def labels(*rows):
        return pl.DataFrame(list(rows), ["left_id", "right_id", "label"], orient="row")

    def together(one, other):
        return entities(registry)[one] == entities(registry)[other]

    pair = table["id"][:2].to_list()
    registry.add(table, labels=labels((*pair, 1)))
    registry.add(rows_like(table, HOME, WORK), labels=labels((9001, 9002, 0)))
    registry.add(rows_like(table, BRIDGE))
    assert (together(*pair), together(9001, 9002)) == (True, False)
    registry.refit()
    assert (together(*pair), together(9001, 9002)) == (True, False)
    with pytest.raises(sw.SamewiseError, match="contradict"):
        registry.add(table[:0], labels=labels((9001, 9003, 1), (9002, 9003, 1)))
    with pytest.raises(sw.SamewiseError, match="names the id '77777'"):
        registry.add(table[:0], labels=labels((9001, 77777, 1)))
    registry.add(table[:0], labels=labels((9002, 9001, 1), (*pair, 0)))
    assert (together(*pair), together(9001, 9002)) == (False, True)


def test_search_finds_what_match_does(registry, people):
    table, asked = people[0][:2500], people[0][2500:2540]
    registry.add(table)
    matched = registry.match(asked)
    assert 10 < matched["entity_id"].count() < 40
    for record, entity in zip(asked.to_dicts(), matched["entity_id"], strict=True):
        assert registry.search(record)["entity_id"].first() == entity
    email = table["email"].drop_nulls()[0]
    assert registry.search({"email": email.upper()})["email"][0] == email
    assert registry.search({}).columns == [*table.columns, "entity_id", "probability"]
    with pytest.raises(sw.SamewiseError, match="Did you mean 'email'"):
        registry.search({"e-mail": email})


def test_match_estimates_how_many_rows_are_known(local, people):
    table, stored = people[0], people[1] % 2 == 0
    local.add(table.filter(stored))
    names = table.filter(stored).select("first_name", "last_name").drop_nulls().head(20)
    among_known, among_strangers = (
        local.match(pl.concat([names, table.filter(rows).head(400)], how="diagonal"))
        .head(20)
        .select(pl.coalesce("probability", "runner_up_probability"))
        .to_series()
        for rows in (stored, ~stored)
    )
    assert (among_known > among_strangers).all()
    assert local.match(table.clear()).is_empty()


def test_match_finds_people_in_a_register_without_duplicates(local, people):
    table, first = people[0].with_columns(person=people[1]), people[1].is_first_distinct()
    held = table.filter(first, pl.col("person") % 2 == 0)
    local.add(held, ignore="person")
    found = local.match(table.filter(~first)).select("id", pl.col("matched_id").cast(pl.Int64))
    true = table.filter(~first).join(held, "person").select("id", "id_right")
    assert f1(set(found.drop_nulls().rows()), set(true.rows())) > 0.97


def catalogue(rng):
    """Products in families of three, and the words in which a shop offers each."""
    words = [surname(rng).lower() for _ in range(600)]
    families = [rng.sample(words, 4) for _ in range(150)]
    products = [
        [*one, f"{one[0][:2]}{rng.randrange(100, 999)}x"] for one in families for _ in "abc"
    ]
    offers = [[one[4], one[0], one[2], *rng.sample(words[:20], 2)] for one in products]
    return (
        pl.DataFrame({"title": list(map(" ".join, texts))}).with_row_index("id")
        for texts in (products, offers)
    )


def test_match_finds_offers_in_a_catalogue_without_duplicates(local):
    products, offers = catalogue(random.Random(1))
    local.add(products)
    variants = offers[:40].with_columns(pl.col("title") + " new")
    asked = pl.concat([offers, offers[:40], variants])
    found = local.match(asked)
    assert (found["matched_id"] == found["id"].cast(pl.String)).sum() > 0.95 * asked.height
    assert local.match(asked.reverse()).reverse().equals(found)


def test_match_takes_few_unknown_offers_for_known_ones(local):
    products, offers = catalogue(random.Random(2))
    local.add(products[:45])
    found = local.match(offers).drop_nulls("matched_id")
    assert 40 < (found["matched_id"] == found["id"].cast(pl.String)).sum() >= found.height - 4


def test_a_rare_name_weighs_more_than_one_that_later_batches_made_common(local, people):
    table = people[0]
    names = [{"first_name": first, "last_name": "Vandersloot"} for first in ("Ottilie", "Hesper")]
    local.add(
        pl.concat([table, rows_like(table, *(n | {"id": 9000 + i} for i, n in enumerate(names)))])
    )
    local.add(table[:300].with_columns(id=pl.col("id") + 10_000, first_name=pl.lit("Hesper")))
    rare, common = (local.search(name, threshold=0.001)["probability"][0] for name in names)
    assert rare / (1 - rare) > 4 * common / (1 - common)


def test_one_record_is_read_as_its_column_is_written(local, people):
    born = pl.col("birth_date").str.to_date("%Y-%m-%d", strict=False).dt.strftime("%d/%m/%Y")
    record = BRIDGE | {"birth_date": "09/03/1971"}
    local.add(pl.concat([people[0].with_columns(born), rows_like(people[0], record)]))
    asked = {"first_name": "Ottilie", "last_name": "Vandersloot"}
    written, iso = (
        local.search(asked | {"birth_date": one})["probability"][0]
        for one in ("09/03/1971", "1971-03-09")
    )
    assert written == iso


def test_texts_are_found_by_their_words(registry):
    rng = random.Random(1)
    words = [surname(rng).lower() for _ in range(900)]
    titles = [rng.sample(words, 6) for _ in range(700)]
    # The copies start with another word and lack one, so that no key on the whole text agrees.
    copies = [[*title[2:], title[0][:-1]] for title in titles[:350]]
    rows = pl.DataFrame({"title": [" ".join(one) for one in titles + copies]}).with_row_index("id")
    registry.add(rows[:950])
    assert not registry.add(rows[950:]).summary["refitted"]
    assert {(n, n + 700) for n in range(350)} <= grouped(registry)
    assert len(grouped(registry)) < 400
    found = registry.search({"title": " ".join(titles[600][::-1])})
    assert found["id"].to_list() == [600]


def test_no_block_outgrows_its_cap_and_copies_still_meet(registry, store, people):
    registry.add(people[0])
    crowd = people[0][:700].with_columns(id=pl.col("id") + 10_000, phone=pl.lit("212-555-0100"))
    copies = rows_like(people[0], *(BRIDGE | {"id": 20_000 + n} for n in range(800)))
    for part in (crowd, copies[:400], copies[400:]):
        registry.add(part)
    held = "SELECT entry FROM samewise_keys UNION ALL SELECT entry FROM samewise_recent_keys"
    blocks = pl.Series([entry >> 30 for (entry,) in execute(store, held)])
    assert blocks.unique_counts().max() == 300
    sizes = registry.export()["entity_id"].unique_counts().sort()
    assert sizes[-1] == 800
    assert sizes[-2] < 30


def test_an_earlier_output_gives_a_registry_its_ids(local, table):
    old = sw.dedupe(table).table
    assert (
        local.add(table.reverse(), previous=old)
        .table["entity_id"]
        .reverse()
        .equals(old["entity_id"])
    )


def test_options_are_kept_and_changed_only_by_a_refit(local, table):
    local.add(table[:400], ignore="phone")
    before = entities(local)
    local.add(table[400:], ignore=["phone"])
    assert local.model.left_out["phone"] == "ignored"
    with pytest.raises(sw.SamewiseError, match="another --ignore"):
        local.add(table, ignore="email")
    local.refit(ignore="email")
    assert set(local.model.left_out) == {"id", "email"}
    assert len(before.items() & entities(local).items()) > 380


def test_a_model_of_the_users_own_is_never_fitted_anew(local, people):
    model = sw.dedupe(people[0]).model
    local.add(people[0][:20], model=model)
    local.add(people[0][20:900], model=model)
    assert local.model.fit == model.fit


def test_odd_cells_and_headers_come_back_as_they_were(registry):
    table = pl.DataFrame(
        {
            "id": ["a'b", 'é"\\', "%s :x"],
            "^full name.*$": ["Ann\x00Lee", "李\x1f明 😀", None],
            "born": [dt.date(1980, 1, 2), None, dt.date(999, 1, 1)],
            "paid": [1.5, 2.0, None],
            "entity_id": [True, False, None],
        }
    )
    registry.add(table)
    assert registry.export()[:, :-1].equals(table)
    registry.add(pl.DataFrame({"ID": ["d"], "Full Name": ["Bo Li"], "paid": ["n/a"], "new": [7]}))
    assert registry.export().row(-1)[:-1] == ("d", "Bo Li", None, "n/a", None, 7)
    assert registry.remove(table["id"]).summary["records"] == 1


@pytest.mark.parametrize("source", [None, "crm"])
def test_ids_that_lost_or_gained_leading_zeros_are_refused(local, table, source):
    first, second = (
        table[rows].with_columns(id=pl.int_range(50)) for rows in ([*range(50)], [*range(50, 100)])
    )
    padded = pl.col("id").cast(pl.String).str.zfill(5)
    local.add(first.with_columns(padded), source=source)
    for respelled in (first, first.with_columns(padded.str.zfill(7))):
        with pytest.raises(sw.SamewiseError, match=r"registry has '(crm:)?00000'"):
            local.add(respelled, source=source)
    assert local.add(second, source=source).summary["records"] == 100


def test_an_update_of_some_columns_erases_no_others(local, table):
    local.add(table)
    before = local.export()
    for command in (local.add, local.sync):
        with pytest.raises(sw.SamewiseError, match=r"lacks first_name, .* would be lost"):
            command(table.drop("first_name", "phone"))
    assert local.export().equals(before)
    assert local.add(table.head(1).with_columns(first_name=None)).summary["updated"] == 1


@pytest.mark.parametrize("ids", [["id"], []])
def test_an_export_comes_back_though_the_records_have_an_entity_id(local, table, ids):
    local.add(table.head(50).select(*ids, "first_name", "last_name", entity_id=pl.lit("old")))
    again = local.add(local.export()).summary
    assert (again["added"], again["updated"]) == (0, 0)


def test_exported_rows_keep_their_sources(local, table):
    local.add(table.head(20))
    local.add(table.tail(20).with_columns(id=table["id"].head(20)), source="shop")
    shop = local.export().filter(source="shop")
    with pytest.raises(sw.SamewiseError, match="source 'shop'"):
        local.add(shop)
    assert local.add(shop, source="shop").summary["updated"] == 0
    local.remove(table=shop)
    assert local.export()["source"].to_list() == [None] * 20
    local.add(table[30:31].with_columns(source=pl.lit("web form")))
    assert local.export()["source"][-1] == "web form"


def test_a_stores_path_may_hold_any_character(tmp_path, table):
    with sw.Registry(tmp_path / "wave #1?%20.db") as registry:
        registry.add(table.head(5))
    assert [file.name for file in tmp_path.iterdir()] == ["wave #1?%20.db"]


def test_input_and_output_may_share_the_stores_database(store, registry, table):
    write_table(table.head(30), f"{store}#people")
    batch = registry.add(f"{store}#people", output=f"{store}#ids")
    assert read_table(f"{store}#ids")["entity_id"].equals(batch.table["entity_id"])
    with pytest.raises(sw.SamewiseError, match="a registry's own"):
        registry.refit(crosswalk=f"{store}#samewise_history?refill")


def test_value_labels_reach_a_registrys_output(local, tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    given, output, labels = tmp_path / "in.dta", tmp_path / "out.dta", {"sex": {1: "F", 2: "M"}}
    rows = pl.DataFrame({"name": ["Ann Lee", "Bo Li"], "sex": [1, 2]}).to_pandas()
    pyreadstat.write_dta(rows, given, variable_value_labels=labels)
    for command in (local.add, local.sync, local.match):
        command(given, output=output)
        assert pyreadstat.read_dta(output)[1].variable_value_labels == labels


def test_a_table_given_as_the_store_is_refused_before_anything_is_read(tmp_path):
    with pytest.raises(sw.SamewiseError, match="Name the store first"):
        sw.Registry(tmp_path / "people.csv").add(tmp_path / "people.db")
