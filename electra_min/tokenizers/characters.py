"""BERT's classes of characters, exactly as the `tokenizers` library has them."""

import re
import string
import unicodedata
from pathlib import Path

# That library's Unicode tables are older than Python's. Four characters have changed their category
# since then. It treats all the characters that are newer as plain letters, whose category is "Lo".
_OLD_CATEGORY = {"\u166d": "Po", "\U000111c9": "Po", "\u1734": "Mn", "\U0001171e": "Mn"}
_NEWER = Path(__file__).with_name("newer_characters.txt").read_text("utf-8")
for _first, _last in re.findall(r"\b([0-9A-F]{3,})-?([0-9A-F]*)", _NEWER):
    for _code in range(int(_first, 16), int(_last or _first, 16) + 1):
        _OLD_CATEGORY[chr(_code)] = "Lo"

_IDEOGRAPH = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    "\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)


def _category(character: str) -> str:
    return _OLD_CATEGORY.get(character) or unicodedata.category(character)


def is_invisible(character: str) -> bool:
    return _category(character) in ("Cc", "Cf", "Co") or character == "\ufffd"


def is_accent(character: str) -> bool:
    return _category(character) == "Mn"


def is_punctuation(character: str) -> bool:
    return character in string.punctuation or _category(character).startswith("P")


def is_ideograph(character: str) -> bool:
    return bool(_IDEOGRAPH.match(character))
