"""The key encoding and the native hash, from the words of ghash(5) alone."""

import datetime
import decimal
import struct

A, B, C, D = 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1, 0x510E527FADE682D1


def fold(a, b):
    return (a * b >> 64) ^ (a * b % 2**64)


def native_hash(key, seed=0):
    state, mask = fold(seed ^ A, B), fold(seed ^ C, D)
    for x, y in struct.iter_unpack("<QQ", key + bytes(-len(key) % 16) or bytes(16)):
        state = fold(x ^ mask, y ^ state)
    return fold(state ^ A, len(key) ^ C)


def encode_number(text):
    value = decimal.Decimal(text)
    sign = b"-" if value < 0 else b"+"
    if value.is_infinite():
        return struct.pack("<q", 2**40) + sign + b"1"
    if value == int(value) and -(2**63) <= value < 2**64:
        return struct.pack("<Q", int(value) % 2**64) + sign.strip(b"+")
    digits = "".join(map(str, value.as_tuple().digits)).strip("0")
    return struct.pack("<q", value.adjusted() + 1) + sign + digits.encode()


def encode_time(text):
    has_date = text[2] != ":"
    time = datetime.datetime.fromisoformat(text if has_date else "0001-01-01T" + text)
    since = time.replace(tzinfo=time.tzinfo or datetime.timezone.utc) - datetime.datetime.fromisoformat(
        "0001-01-01T00:00+00:00"
    )
    # Python has no year 0, which is a leap year.
    start = 691200 + 366 * 86400 if has_date else 172800
    return struct.pack("<QI", start + since.days * 86400 + since.seconds, since.microseconds * 1000)


def encode_column(text, kind):
    if kind in ("num", "time"):
        return b"" if text == "NA" else encode_number(text) if kind == "num" else encode_time(text)
    return text.encode().lower() if kind == "icase" else text.encode()


def encode_key(fields, columns):
    """`columns` is a list as for -k, of numbers with at most one type each."""
    items = [item.partition(":") for item in columns.split(",")]
    *front, last = [encode_column(fields[int(number) - 1], kind) for number, _, kind in items]
    return b"".join(struct.pack("<I", len(part)) + part for part in front) + last
