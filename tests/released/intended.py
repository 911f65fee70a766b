"""The differences from the release that are meant, each by name. CHANGELOG.md has a line for every one."""

import re
from collections.abc import Callable
from dataclasses import dataclass

Seen = dict[str, bytes]


@dataclass(frozen=True)
class Refusal:
    """A run that now stops with this status and message, and changes no file but perhaps its rejects."""

    name: str
    status: bytes
    message: bytes
    # Whether the command and what the release made of it show that the refusal is due.
    is_due: Callable[[list[str], Seen, re.Match[bytes]], bool]
    # The option that keeps the old meaning, if there is one. The run is then compared again with it.
    upgrade: bytes = b""


def read_no_row(_arguments: list[str], old: Seen, _match: re.Match[bytes]) -> bool:
    return not re.search(rb"rows_in=[1-9]", old["stderr"])


def skipped_as_many(_arguments: list[str], old: Seen, match: re.Match[bytes]) -> bool:
    return old["status"] == b"1" or b"skipped %s bad row" % match[1] in old["stderr"]


def warned_of_member(_arguments: list[str], old: Seen, match: re.Match[bytes]) -> bool:
    return old["status"] == b"0" and b"has the member '%s'" % match[1] in old["stderr"]


def warned_of_end_marker(_arguments: list[str], old: Seen, _match: re.Match[bytes]) -> bool:
    return old["status"] == b"1" or b"has no end marker" in old["stderr"]


def given(*options: str) -> Callable[[list[str], Seen, re.Match[bytes]], bool]:
    return lambda arguments, _old, _match: set(options) <= set(arguments)


REFUSALS = [
    Refusal("empty input replaces nothing", b"1", rb"has no row and no header", read_no_row, b"--allow-empty"),
    Refusal("every row is bad", b"1", rb"every row is bad \((\d+)", skipped_as_many),
    Refusal(
        "a path that no row has", b"1", rb"no row has the member '(.*?)';", warned_of_member, rb"--optional=\1"
    ),
    Refusal("bgzip without its end marker", b"1", rb"without its end marker", warned_of_end_marker),
    Refusal("a table is not named for rows", b"2", rb"this is a name for rows", given("ghash-build")),
    Refusal("--create needs a table", b"2", rb"--create applies only if", given("--create")),
    Refusal("the first row is not the last", b"2", rb"--duplicates=last applies", given("--print=new")),
]

# Messages that are worded otherwise: a pattern for either side, and what stands for it.
REWORDED = {
    "input that is cut short": (rb"(data is truncated)[,;].*", rb"\1"),
    "empty input": (rb"the input has no (bytes|row and no header),.*", b"empty"),
    "the advice on a missing member": (rb"; --optional names.*", b""),
    "which of several missing members is named": (rb"(no row has the member) '.*?';", rb"\1 'PATH';"),
    "no warning of a missing member": (rb"(?m)^.* has the member .*\n", b""),
}


def reworded(seen: Seen) -> Seen:
    message = seen.get("stderr", b"")
    for name, (pattern, replacement) in REWORDED.items():
        if name != "no warning of a missing member" or seen["status"] != b"1":
            message = re.sub(pattern, replacement, message)
    return seen | {"stderr": message}


def refusal_of(arguments: list[str], old: Seen, new: Seen) -> tuple[Refusal, re.Match[bytes]] | None:
    for refusal in REFUSALS:
        match = re.search(refusal.message, new.get("stderr", b""))
        if match and new["status"] == refusal.status and refusal.is_due(arguments, old, match):
            return refusal, match
    return None


def ends_comparison(arguments: list[str], old: Seen, new: Seen) -> str | None:
    """The name of any other difference after which the two sides rightly hold other files."""
    stopped_at = old.get("stderr", b"") if old["status"] == b"1" else b""
    tests = any(word.startswith("--where") for word in arguments)
    if b"no row has the member" in stopped_at and tests and new["status"] == b"0":
        return "a key that no row has, when no row passed the tests"
    prints = any(word.startswith("--print") for word in arguments)
    has_rule = any(word.startswith("--duplicates") for word in arguments)
    if prints and "--extend=t.ght" in arguments and not has_rule and old.get("stdout") == new.get("stdout"):
        one, other = old.get("file t.ght", b""), new.get("file t.ght", b"")
        # Only the byte of that rule, and the checksum of its block, may differ.
        if len(one) == len(other) and 0 < sum(a != b for a, b in zip(one, other, strict=True)) <= 9:
            return "--print keeps a table's rule on duplicates"
    return None
