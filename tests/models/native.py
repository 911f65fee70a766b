"""The native hash and the encoding of keys, written from their definition in ghash(5)."""

import re
import struct
from datetime import datetime, timedelta, timezone
from decimal import Decimal

WORD = 2**64
A, B, C, D = 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1, 0x510E527FADE682D1
NULL_WORDS = {b"", b"-", b"na", b"n/a", b"nan", b"null", b"none", b"\\n"}
DAY = 86400


def fold(a, b):
    high, low = divmod(a * b, WORD)
    return high ^ low


def native_hash(key, seed=0):
    state, mask = fold(seed ^ A, B), fold(seed ^ C, D)
    for start in range(0, max(len(key), 1), 16):
        first, second = struct.unpack("<QQ", key[start : start + 16].ljust(16, b"\0"))
        state = fold(first ^ mask, second ^ state)
    return fold(state ^ A, len(key) ^ C)


def part_of(key, parts, seed=0):
    return native_hash(key, seed) * parts // WORD


def is_small_integer(number):
    return -(2**63) <= number < WORD and number == int(number)


def integer_key(number):
    return struct.pack("<Q", int(number) % WORD) + (b"-" if number < 0 else b"")


def decimal_key(number):
    if is_small_integer(number):
        return integer_key(number)
    if number.is_infinite():
        exponent, digits = 2**40, "1"
    else:
        exponent, digits = number.adjusted() + 1, "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return struct.pack("<q", exponent) + (b"-" if number < 0 else b"+") + digits.encode()


def float_key(number):
    if number != number:
        return b""
    return integer_key(number) if is_small_integer(number) else struct.pack("<d", number) + b"f"


def time_key(text):
    fraction = re.search(r"\.(\d+)", text)
    nanoseconds = int(fraction[1].ljust(9, "0")) if fraction else 0
    text = re.sub(r"\.\d+", "", text).replace("Z", "+00:00")
    of_day = text[2] == ":"
    moment = datetime.fromisoformat("0001-01-01T" + text if of_day else text)
    since = moment.replace(tzinfo=moment.tzinfo or timezone.utc) - datetime(1, 1, 1, tzinfo=timezone.utc)
    # Times of day start at day 2. Dates start at day 8 with year 0, which has 366 days.
    return struct.pack("<QI", since // timedelta(seconds=1) + (2 if of_day else 8 + 366) * DAY, nanoseconds)


def column_key(text, kind):
    """Encodes a field of text, without its quoting, as a key of this type."""
    if kind in ("str", "icase", "trim"):
        return {"str": text, "icase": text.lower(), "trim": text.strip(b" \t")}[kind]
    text = text.strip(b" \t")
    if text.lower() in NULL_WORDS:
        return b""
    if kind == "time":
        return time_key(text.decode())
    if kind == "size" and text[-1:].isalpha():
        return decimal_key(Decimal(text[:-1].decode()) * 1024 ** (b"KMGTP".index(text[-1:]) + 1))
    return decimal_key(Decimal(text.decode()))


def join_columns(columns):
    return b"".join(struct.pack("<I", len(column)) + column for column in columns[:-1]) + columns[-1]
