"""Kills each stage of a pipeline of three commands at seeded random moments, in the current folder.

A moment is a number of bytes fed in, or a delay after the last of them. $SEED and $ROUNDS ask for other rounds.
"""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

ROWS = [(f"k{n * 7919 % 50}", n) for n in range(40000)]
DATA = "".join(f"{key}\t{n}\n" for key, n in ROWS).encode()
FIRST_STAGES = ["gpartition --where 2>=100", "ghash-query -s -k 1 keys"]
KEPT = [(key, n) for key, n in ROWS if n >= 100 and key != "k0"]


def lines(rows: list[tuple[object, object]]) -> list[str]:
    return sorted(f"{first}\t{second}" for first, second in rows)


def sums() -> list[str]:
    totals = Counter[str]()
    for key, n in KEPT:
        totals[key] += n
    return lines([(total, key) for key, total in totals.items()])


OLD = ["old\t1"]
# Each last stage, and what its output holds after a whole run.
LAST_STAGES = {
    "gtopk --sum 2 -k 1 -n all -o out": sums(),
    "gpartition --hash 3 -k 1 --append -o out": lines([("old", 1), *KEPT]),
}


def start_afresh(last: str) -> None:
    shutil.rmtree("out") if Path("out").is_dir() else Path("out").unlink(missing_ok=True)
    if "--append" in last:
        subprocess.run([*last.split(), "--no-sync"], input=b"old\t1\n", check=True)
    else:
        Path("out").write_text("old\t1\n")


def published() -> list[str]:
    files = list(Path("out").glob("part-*")) if Path("out").is_dir() else [Path("out")]
    return sorted(line for file in files for line in file.read_text().splitlines())


def run(last: str, victim: int, number: signal.Signals | None, fed: int, delay: float) -> list[int]:
    """Returns the statuses. Without a signal, nothing is killed."""
    stages: list[subprocess.Popen[bytes]] = []
    source, feed = os.pipe()
    for command in [*FIRST_STAGES, last]:
        reading, writing = os.pipe()
        words = [*command.split(), "--no-sync"]
        stages.append(subprocess.Popen(words, stdin=source, stdout=writing, stderr=subprocess.DEVNULL))
        os.close(source)
        os.close(writing)
        source = reading
    with contextlib.suppress(BrokenPipeError), open(feed, "wb") as pipe:
        pipe.write(DATA[:fed])
        pipe.flush() if fed < len(DATA) else pipe.close()
        time.sleep(delay)
        if number:
            stages[victim].send_signal(number)
        if fed < len(DATA):
            pipe.write(DATA[fed:])
    statuses = [stage.wait() for stage in stages]
    os.close(source)
    return statuses


def main() -> None:
    Path("keys").write_text("".join(f"k{n}\n" for n in range(1, 50)))
    rng, outcomes = random.Random(os.environ.get("SEED", 1)), Counter[str]()
    for last, new in LAST_STAGES.items():
        start_afresh(last)
        started = time.monotonic()
        assert run(last, 0, None, len(DATA), 0) == [0, 0, 0] and published() == new
        seconds = time.monotonic() - started
        for turn in range(int(os.environ.get("ROUNDS", 36))):
            start_afresh(last)
            number = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
            fed = rng.choice([0, rng.randrange(len(DATA)), rng.randrange(len(DATA)), len(DATA), len(DATA)])
            moment = (turn % 3, number, fed, rng.random() ** 2 * seconds)
            statuses = run(last, *moment)
            # An append that is given nothing has nothing to refuse.
            got_nothing = "--append" in last and statuses[2] == 0 and published() == OLD and any(statuses)
            allowed = (
                [new] if statuses[2] == 0 and not got_nothing else [OLD] if statuses[2] >= 0 else [OLD, new]
            )
            assert published() in allowed, (last, moment, statuses)
            outcomes["told"] += statuses[2] == 1
    assert outcomes["told"], "no kill came in time"


main()
