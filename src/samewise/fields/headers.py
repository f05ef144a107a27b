"""Headers in other languages, put into the English words by which kinds know a column."""

import re
import unicodedata
from functools import cache

# Patterns in Russian, Ukrainian, Greek, Arabic, Chinese, Japanese, Korean and Latin script.
_GLOSSARY = {
    "full name": "фио|ф и о|піб|ονοματεπώνυμο|الاسم الكامل|الاسم الثلاثي|الاسم الرباعي|姓名|氏名|"
    "이름|성명|nombre completo|nome completo|nom complet|nombres? y apellidos?",
    "middle name": "отчество|по батькові|πατρώνυμο|όνομα πατρός|όνομα πατέρα|اسم الأب|"
    "segundo nombre|patronymic",
    "first name": "имя|ім я|όνομα|الاسم الأول|^名$|名字|primer nombre",
    "last name": "фамилия|прізвище|επώνυμο|επίθετο|اسم العائلة|اللقب|^姓$|姓氏|"
    "(?:primer |segundo )?apellidos?(?: paterno| materno)?",
    "name": "наименование|название|назва|επωνυμία|ονομασία|(?:ال)?اسم|名称|名稱",
    "company": "организаци.|компани.|фирма|εταιρείας?|(?:ال)?شركة|公司|企业|单位|会社|razón social",
    "title": "товара?|τίτλος|(?:ال)?منتج|商品|产品|标题",
    "sex": "пол|стать|φύλο|الجنس|性别|性別|성별",
    "birth": "рождения|народження|γέννησης|γεννήσεως|الميلاد|الولادة|出生|生日|生年月日|생년월일|"
    "(?:de )?(?:nacimiento|nascimento|naissance)|(?:di )?nascita",
    "date": "дата|ημερομηνία|ημ νία|تاريخ|日期|fecha",
    "year": "год|рік|έτος|سنة|年份|año|année|anno",
    "month": "месяц|μήνας|شهر|月份",
    "day": "день|ημέρα|يوم",
    "age": "возраст|вік|ηλικία|العمر|السن|年龄|年齡|年齢|나이|edad|idade|leeftijd",
    "address": "адреса?|διεύθυνση|(?:ال)?عنوان|地址|住址|住所|주소|domicilio",
    "street": "улица|вулиця|οδός|(?:ال)?شارع|街道",
    "house number": "^дом$|^будинок$",
    "apartment": "квартира",
    "postcode": "индекс|індекс|τ ?κ|ταχυδρομικός κώδικας|الرمز البريدي|邮编|邮政编码|郵便番号|"
    "우편번호|código postal|code postal",
    "city": "город|місто|населенный пункт|πόλη|δήμος|(?:ال)?مدينة|城市|municipio|cidade|comune",
    "region": "область|регион|страна|νομός|χώρα|المحافظة|الدولة|省份|国家|provincia",
    "phone": "телефона?|тел|τηλέφωνο|κινητό|(?:رقم )?(?:ال)?(?:هاتف|جوال)|电话|電話|手机|전화",
    "national id": "снилс|паспорта?|αμκα|αδτ|رقم الهوية|الرقم القومي|身份证|身份證",
    "tax id": "инн|αφμ",
    "color": "цвет|χρώμα|اللون|颜色|farbe|couleur|colore",
    "size": "размер|μέγεθος|المقاس|尺码|grösse|taille|talla",
}


def _bare(text: str) -> str:
    """Without capitals and accents, in its own script."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))


@cache
def _entries() -> re.Pattern[str]:
    # Scripts from U+3000 on put no spaces between words.
    border = r"(?:\b|(?<=[^\x00-\u2fff])|(?=[^\x00-\u2fff]))"
    choices = "|".join(f"({_bare(words)})" for words in _GLOSSARY.values())
    return re.compile(rf"{border}(?:{choices}){border}")


def in_english(header: str) -> str:
    """The header's words, with those that the glossary has translated."""
    english = list(_GLOSSARY)
    words = re.sub(r"[\W_]+", " ", _bare(header)).strip()
    return _entries().sub(lambda found: f" {english[(found.lastindex or 1) - 1]} ", words)
