"""Tables of the sorts that users bring, with no options."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from helpers import dedupe_f1, f1, found_pairs, groups, kinds, links_of, table_of, two_files

import samewise as sw
from samewise.jobs.demo import messy_people

RNG = np.random.default_rng(0)
SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


def words(count):
    return ["".join(RNG.choice(SYLLABLES, 3)).title() for _ in range(count)]


def clothes():
    things = RNG.choice(["Rain Jacket", "Polo Shirt", "Fleece Hoodie"], 60)
    families = zip(RNG.choice(words(6), 60), words(60), things, strict=True)
    variants = list(product(["Black", "Navy", "Olive"], ["Small", "Large"]))
    rows = [
        (f"{brand} {model} {thing}", str(brand), price + 0.99, *variant)
        for price, (brand, model, thing) in enumerate(families, 20)
        for variant in variants
    ]
    return pl.DataFrame(rows, ["title", "brand", "price", "colour", "size"], orient="row")


CLOTHES = clothes()
IN_THE_TITLE = CLOTHES.select(
    pl.concat_str("title", "colour", "size", separator=" "), "brand", "price"
)


@pytest.mark.parametrize("table", [CLOTHES, IN_THE_TITLE], ids=["in columns", "in the title"])
def test_a_product_is_not_its_other_colours_and_sizes(table):
    again = table[::9].with_columns(pl.col("title").str.to_uppercase().str.replace("ACKET", "KT"))
    result = sw.dedupe(pl.concat([table, again]).with_row_index("id"))
    assert f1(found_pairs(result), {(9 * n, 360 + n) for n in range(40)}) > 0.9


def firms(count=300):
    trades = RNG.choice(["Plumbing", "Dental", "Roofing", "Catering"], count)
    names = [f"{name} {trade}" for name, trade in zip(words(count), trades, strict=True)]
    streets = [f"{RNG.integers(1, 900)} {name} St" for name in RNG.choice(words(80), count)]
    return pl.DataFrame({"firm": range(count), "vendor_name": names, "address": streets})


FIRMS = firms()


@pytest.mark.parametrize("columns", [["vendor_name"], ["vendor_name", "address"]])
def test_two_files_of_firms_that_both_hold_repeats(columns):
    left = pl.concat([FIRMS, FIRMS[::5]]).with_row_index("id")
    right = pl.concat([FIRMS, FIRMS[::7]]).with_row_index("id")
    result = sw.link(left, right.with_columns(pl.col("vendor_name") + " LLC"), use=columns)
    assert result.summary["cardinality"] == "many-to-many"
    assert f1(links_of(result), set(left.join(right, "firm")["id", "id_right"].rows())) > 0.97


def test_each_spelling_of_a_payee_finds_the_one_firm():
    spellings = [pl.col("vendor_name") + ending for ending in ("", " Inc", " Limited")]
    payments = pl.concat([FIRMS.select(name) for name in spellings]).with_row_index("id")
    result = sw.link(payments, FIRMS.select("vendor_name").with_row_index("id"))
    assert f1(links_of(result), {(row, row % 300) for row in range(900)}) > 0.97


def test_a_vendor_s_number_is_not_its_name():
    table = FIRMS.with_columns(vendor_no=pl.format("V{}", pl.col("firm") // 2 + 1000))
    assert kinds(sw.dedupe(table))["vendor_no"] == "identifier"


@pytest.mark.parametrize("header", ["mrn", "passport"])
def test_one_person_may_have_been_given_two_numbers(header):
    table, truth = messy_people(1000, seed=4)
    numbers = pl.Series(header, RNG.choice(9 * 10**7, table.height, replace=False) + 10**7)
    assert dedupe_f1(table.with_columns(numbers), truth) > 0.95


def test_many_twins_are_not_taken_for_misnamed_people():
    boys, girls = (
        RNG.choice(names.split(), 600)
        for names in ("Adam Brian Carl David Eric Frank Gary", "Helen Irene Julia Karen Laura Mary")
    )
    first = pl.DataFrame(
        {
            "first_name": boys,
            "sex": "M",
            "last_name": words(600),
            "dob": np.datetime64("2000-01-01") + RNG.integers(0, 7000, 600),
            "address": firms(600)["address"],
        }
    )
    sisters = first.with_columns(first_name=girls, sex=pl.lit("F"))[:90]
    brothers = first.with_columns(first_name=pl.Series(RNG.choice(["Oscar", "Tim"], 600)))[90:160]
    women = first.with_columns(first_name=girls, sex=pl.lit("F"))[300:]
    table = pl.concat([first[:300], women, women, sisters, brothers]).with_row_index("id")
    assert f1(found_pairs(sw.dedupe(table)), {(row, row + 300) for row in range(300, 600)}) > 0.98


def test_a_date_of_birth_meets_a_bare_year_month_and_day():
    left, right, _ = two_files(600)
    born = pl.col("birth_date").cast(pl.String).str.to_date(strict=False).dt
    right = right.with_columns(year=born.year(), month=born.month(), day=born.day())
    found = kinds(sw.link(left, right.drop("birth_date")))
    assert [found[name] for name in ("year", "month", "day")] == ["birth_date"] * 3


SCRIPTS = {
    "Russian": (
        "ФИО|Дата рождения|Адрес",
        "Иванов Пётр Сергеевич|04.03.1980|ул. Ленина, д. 5, кв. 12",
        "Петр Сергеевич Иванов|4 марта 1980 г.|улица Ленина 5-12",
        "Иванов Олег Сергеевич|04.03.1980|ул. Ленина, д. 5, кв. 12",
        "Смирнова Анна Юрьевна|21.11.1962|ул. Мира, д. 40, кв. 3",
    ),
    "Greek": (
        "Ονοματεπώνυμο|Ημερομηνία γέννησης|Διεύθυνση",
        "Παπαδόπουλος Γεώργιος|14/03/1980|Ερμού 5",
        "ΓΙΩΡΓΟΣ ΠΑΠΑΔΟΠΟΥΛΟΣ|14/03/1980|ΕΡΜΟΥ 5",
        "Παπαδόπουλος Νικόλαος|14/03/1980|Ερμού 5",
        "Νικολάου Ελένη|21/11/1962|Σταδίου 40",
    ),
    "Arabic": (
        "الاسم الكامل|تاريخ الميلاد|العنوان",
        "عبد الله أحمد الزهراني|14/03/1980|5 شارع النيل",
        "عبدالله بن احمد الزهراني|١٤/٠٣/١٩٨٠|5 شارع النيل",
        "خالد أحمد الزهراني|14/03/1980|5 شارع النيل",
        "فاطمة سعيد القحطاني|21/11/1962|40 شارع الجامعة",
    ),
    "Chinese": (
        "客户姓名|出生日期|家庭住址",
        "张晓梅|1980-03-14|中山路5号12室",
        "张 曉梅|1980年3月14日|中山路5号",
        "张建国|1980-03-14|中山路5号12室",
        "李志强|1962-11-21|人民路40号3室",
    ),
}


@pytest.mark.parametrize("language", SCRIPTS)
def test_a_table_in_its_own_language(language):
    table = table_of(*SCRIPTS[language])
    assert list(kinds(sw.dedupe(table)).values()) == ["person_name", "birth_date", "address"]
    assert groups(table) == "AABC"


def test_ages_meet_dates_of_birth_in_ten_rows():
    given = "Ann Bob Carla Dan Eve Frank Gina Hal Ida Joe".split()
    left = pl.DataFrame(
        {"first_name": given, "last_name": words(10), "dob": [f"19{n}5-03-14" for n in range(10)]}
    )
    ages = pl.Series([119 - 10 * n - n % 2 for n in range(10)])
    right = left.select("first_name", pl.col("last_name") + "s", age=ages)
    assert links_of(sw.link(left.with_row_index("id"), right.with_row_index("id"))) == {
        (n, n) for n in range(10)
    }
