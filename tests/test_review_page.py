import re

import openpyxl
import polars as pl
import pytest
from pages import reviewing
from playwright.sync_api import expect

from samewise.jobs.demo import messy_people

HOSTILE = "</script><script>document.title='run'</script><img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    table = messy_people(800, seed=3)[0].drop("phone", "email")
    table = table.with_columns(pl.lit(HOSTILE).alias("<b>html</b>"), formula=pl.lit("=1+1"))
    table.write_csv(folder / "people.csv")
    with reviewing(folder, "people.csv", "--threshold", 0.95) as (_, address):
        yield folder, address


@pytest.fixture
def tab(served, browser):
    """Opens tabs. None of them may log an error, such as a breach of the content policy."""
    context, errors = browser.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda said: "409" in said.text or errors.append(said.text))

    def open_tab(view="label"):
        page = context.new_page()
        page.goto(f"{served[1]}#{view}")
        return page

    yield open_tab
    context.close()
    assert not errors


@pytest.fixture
def said(served):
    def read():
        path = served[0] / "labels.csv"
        rows = pl.read_csv(path).rows() if path.exists() else []
        return {(left, right): label for left, right, label in rows}

    return read


def shown(page):
    expect(page.locator("#values")).to_be_visible()
    headers = page.locator("#values thead th").all_inner_texts()
    return tuple(int(text.split()[-1]) for text in headers)


def confirmed(page, text):
    expect(page.locator("#status")).to_have_text(text)
    expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")


def test_label_reload_and_undo(tab, said):
    page, before = tab(), said()
    answers = {}
    for key, word, label in (("y", "the same", 1), ("n", "different", 0), ("u", "unsure", None)):
        answers[last := shown(page)] = label
        page.keyboard.press(key)
        confirmed(page, f"Saved as {word}")
        assert said() == before | answers
    page.reload()
    assert shown(page) not in answers
    expect(page.locator("#totals")).to_contain_text(f"{len(before) + 3} answers")
    page.keyboard.press("z")
    confirmed(page, "Undid marking a pair as unsure")
    assert shown(page) == last
    assert said().keys() == (before | answers).keys() - {last}


def test_two_tabs_lose_nothing(tab, said):
    one, other, queue = tab(), tab(), tab("queue")
    assert (pair := shown(one)) == shown(other)
    one.keyboard.press("y")
    confirmed(one, "Saved as the same")
    other.keyboard.press("n")
    expect(other.get_by_role("alert")).to_contain_text("meanwhile been marked as the same")
    queue.keyboard.press("ArrowRight")
    expect(queue.locator("#place")).to_have_text(re.compile("^2 of"))
    queued = shown(queue)
    queue.keyboard.press("n")
    confirmed(queue, "Saved as different")
    assert (said()[pair], said()[queued]) == (1, 0)
    one.keyboard.press("z")
    confirmed(one, re.compile("Undid"))
    assert pair not in said()
    assert said()[queued] == 0


def download(page, name):
    page.get_by_role("link", name="Result").click()
    expect(page.locator("#command")).to_contain_text("samewise")
    with page.expect_download(timeout=120_000) as arriving:
        page.get_by_role("button", name=name).click()
    return arriving.value.path()


def test_split_merge_and_download(tab, served, command):
    page = tab("entities")
    card = page.locator("article").first
    expect(card).to_be_visible()
    leaving, staying, *_ = map(int, card.locator("label").all_inner_texts())
    card.get_by_role("checkbox").first.check()
    card.get_by_role("button", name="Split off").click()
    confirmed(page, "Split saved")
    expect(card.locator("label")).to_have_text([str(leaving)])
    page.reload()
    for id in (leaving, 1 + (leaving == 1)):
        page.get_by_role("searchbox").fill(str(id))
        expect(card.get_by_text(str(id), exact=True)).to_be_visible()
        expect(page.locator("#found")).to_contain_text("found")
        card.get_by_role("button", name="Pick to merge").click()
    page.get_by_role("button", name="Merge", exact=True).click()
    confirmed(page, "Merge saved")

    result = pl.read_csv(download(page, "CSV"))
    entities = dict(result.select("id", "entity_id").rows())
    assert entities[id] == entities[leaving] != entities[staying]
    expect(page.locator("#totals")).to_contain_text(f"{len(set(entities.values()))} entities")
    words = page.locator("#command").inner_text().split()[1:-2]
    again = command(*(served[0] / w if w.endswith(".csv") else w for w in words), "-q")
    shielded = pl.read_csv(again.stdout.encode()).with_columns(formula="'" + pl.col("formula"))
    assert shielded.equals(result)


def test_the_threshold_moves_the_estimates(tab):
    page = tab("result")
    expect(page.locator("#cut")).to_have_text("0.95")

    def errors():
        return [int(page.locator(name).inner_text()) for name in ("#false_links", "#missed_links")]

    strict, totals = errors(), page.locator("#totals").inner_text()
    page.get_by_role("slider").fill("0.3")
    assert errors()[0] > strict[0]
    assert errors()[1] < strict[1]
    for threshold in ("0.3", "0.95"):
        page.get_by_role("slider").fill(threshold)
        page.get_by_role("button", name="Apply").click()
        expect(page.locator("#apply")).to_have_text("Applied")
        assert page.locator("#totals").inner_text() != totals
        totals = page.locator("#totals").inner_text()


def test_hostile_values_stay_text(tab):
    page = tab()
    expect(page.locator("#values td", has_text=HOSTILE)).to_have_count(2)
    expect(page.locator("#values")).to_contain_text("<b>html</b>")
    page.keyboard.press("e")
    expect(page.locator("#evidence")).to_contain_text("total")
    page.keyboard.press("/")
    page.keyboard.type("<script>")
    expect(page.locator("#found")).to_contain_text("800 records found")
    expect(page.locator("article").first).to_contain_text(HOSTILE)
    assert page.locator("main :is(script, img, b)").count() == 0
    assert page.title() == "people.csv · samewise"
    with download(page, "Excel").open("rb") as file:
        cell = openpyxl.load_workbook(file).active["J2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize("view", ["queue", "entities", "result"])
def test_a_phone_needs_no_sideways_scrolling(tab, view):
    page = tab(view)
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#values td, article, #chart circle").first).to_be_attached()
    assert page.locator("body").bounding_box()["width"] == 360
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
