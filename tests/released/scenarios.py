"""Each scenario fills a case with input and commands. It may use only what the release has."""

import struct
from decimal import Decimal

from inputs import CODES, Column, Objects, Records, Text, dtype, npy, random_binary, random_source

TOOLS = ["ghash-build", "ghash-query", "gtopk", "gpartition"]


def ranking(case):
    source = random_source(case)
    limits = ["all", "all", 1, 3, 10, 100, 5000] + ([] if case.large else [0, 2, 10**12])
    options = case.maybe(0.9, *(f"-n{limit}" for limit in limits))
    counts = case.chance(0.3)
    if not (counts and case.chance(0.2)) and not (source.lines and case.chance(0.5)):
        keys = source.pick(3)
        for columns in [[key] for key in keys] if case.chance(0.2) else [keys]:
            options += ["-k", source.key(columns, ordering=not counts, directions=not counts)]
    elif not counts and source.columns[0].kind not in ("num", "i32", "i64"):
        options.append("--bad-rows=skip")
    if not source.lines and case.chance(0.35) and ("-k" in options or case.chance(0.3)):
        options += ["-g", source.key(source.pick())]
    options += ["--count"] if counts else case.maybe(0.3, "--nulls=first", "--nulls=last", "--nulls=drop")
    options += case.maybe(0.35, "-a") + case.maybe(0.25, "--rank")
    options += case.maybe(0.2, "--offset=1", "--offset=4", "--offset=300")
    options += case.maybe(0.35, "--ties=first", "--ties=last", "--ties=all", "--ties=all")
    inputs = source.write("in")
    options += source.options + source.nulls + source.tests() + source.chosen(0.2 * (not counts))
    case.run(["gtopk", *options, *case.output(source.binary)], inputs, source.pipes)


def totals(case):
    rng, source = case.rng, random_source(case)
    options = []
    for index in source.pick(3):
        kind = source.columns[index].kind
        adds = kind[0] not in "bx" if source.binary else kind in ("num", "size", "i32", "i64")
        total = rng.choice(["min", "max", "distinct"] + ["sum", "sum", "mean"] * adds)
        options += [f"--{total}={source.key([index], ordering=total != 'distinct')}"]
        options += case.maybe(0.3 * (total in ("sum", "mean")), "--decimals=0", "--decimals=2")
    options.insert(rng.randint(0, len(options)), "--count")
    if case.chance(0.8):
        options += ["-k", source.key(source.pick()), *case.maybe(0.2, f"--group={source.key(source.pick(1))}")]
    options += case.maybe(0.7, "-nall", "-nall", "-n3") + case.maybe(0.3, "-a") + case.maybe(0.15, "--rank")
    options += source.options + source.nulls + source.tests() + case.output(source.binary)
    case.run(["gtopk", *options], source.write("in"), source.pipes)


def selection(case):
    source = random_source(case)
    options = [source.test()] * (not source.lines) + source.tests() + source.chosen(0.5)
    options += source.options + case.output(source.binary) + ["--to=csv"] * source.lines
    case.run(["gpartition", *options], source.write("in"), source.pipes)


def new_rows(case):
    """--print, alone or with a table of the keys that earlier runs have seen."""
    source = random_source(case)
    shape = [] if source.lines else ["-k", source.key(source.pick(3))]
    shape += case.maybe(0.3, "--keys-only", "-mcompacting", "-mmultivalue") + source.options
    table = ["--extend=t.ght", "--create", "-ot.ght"] * case.chance(0.5)
    if table and case.chance(0.2):
        case.run(["ghash-build", *shape, "-ot.ght"], source.write("first", 1), source.pipes)
    for day in range(2 if table else 1):
        options = [case.rng.choice(["--print=new", "--print=new", "--print=repeats"]), *shape, *table]
        options += source.tests() + source.chosen() + case.maybe(0.15, "--to=csv", "--to=jsonl")
        options += case.maybe(0.1, "--duplicates=first", "--duplicates=last", "--duplicates=error")
        case.run(["ghash-build", *options], source.write(f"day{day}-"), source.pipes)


def join_of_files(case):
    rng = case.rng
    small = Objects(case) if case.chance(0.4) else Text(case, tame=True)
    keys = small.pick()
    shared = [small.columns[key] for key in keys]
    large = small if small.options or case.chance(0.3) else rng.choice([Objects, Text])(case, shared)
    options = ["-K", small.key(keys), "-k", large.names([large.columns.index(column) for column in shared])]
    kind = case.maybe(0.6, "-l", "--join=full", "-s", "-v", "-c")
    values = [at for at in range(len(small.columns)) if at not in keys]
    if values and kind not in (["-s"], ["-v"], ["-c"]) and case.chance(0.6):
        options += ["-f", small.names(rng.sample(values, rng.randint(1, len(values))))]
    options += kind + large.options + large.tests() + large.chosen() + case.output()
    table = case.add(f"small{small.suffix}", small.content(rng.choice([1, 5, 40])), 0.2)
    case.run(["ghash-query", *options, table], large.write("large"))


def long_ranking(case):
    """Enough rows for a large K to guess its cutoff, and for a small K to replace its rows many times."""
    rng, case.large = case.rng, True
    numbers = [rng.getrandbits(bits) for bits in [rng.choice([10, 30])] for _ in range(200000)]
    if case.chance(0.6):
        numbers.sort(reverse=case.chance(0.5))
    data = "".join(f"{n}\t{at % 97}\t{at:040}\n" for at, n in enumerate(numbers)).encode()
    name = case.add("in.tsv", data)
    for limit in [["-n66000"], ["-n3000"], ["-n40", "-g2"]]:
        options = case.maybe(0.5, "-a") + case.maybe(0.5, "--ties=last", "--ties=all")
        case.run(["gtopk", rng.choice(["-k1", "-k1", "-k1,2", "-k1:str"]), *limit, *options], [name])


class Table:
    """A table, built and perhaps extended, as t.ght."""

    def __init__(self, case):
        rng, self.case = case.rng, case
        self.source = source = random_source(case)
        self.mode = rng.choice(["basic", "compacting", "multivalue"])
        self.whole = case.chance(0.7 if source.lines else 0.04)
        self.keys = list(range(len(source.columns))) if self.whole else source.pick(3)
        spellings = [self.mode] * 5 + [self.mode.upper(), f"CUDPP_{self.mode.upper()}_HASH_TABLE"]
        shape = [] if self.mode == "basic" and case.chance(0.5) else ["-m", rng.choice(spellings)]
        shape += [] if self.whole else ["-k", source.key(self.keys)]
        self.values = [at for at in range(len(source.columns)) if at not in self.keys]
        if self.mode != "compacting" and case.chance(0.08):
            shape, self.values = [*shape, "--keys-only"], []
        elif self.mode != "compacting" and self.values and case.chance(0.3):
            self.values = rng.sample(self.values, rng.randint(1, len(self.values)))
            shape += ["-f", source.names(self.values)]
        shape += source.nulls + case.maybe(0.15, "--space=1.05", "--space=2", "--space=8")
        options = source.options + case.maybe(0.15, "--skip-empty") + case.maybe(0.05, "--allow-empty")
        options += source.tests()
        options += case.maybe(0.92 * (self.mode == "basic"), "--duplicates=first", "--duplicates=last")

        # A join prints the product of its sides' repeats, so one of them stays small.
        self.rows = case.rows()
        inputs = source.write("table", self.rows)
        self.repeats = self.rows // max(len(set(source.columns[key].pool)) for key in self.keys) + 1
        if case.chance(0.1):
            case.run(["ghash-build", *shape, *options], inputs, source.pipes)
        creates = ["--extend=t.ght", "--create"] * case.chance(0.08)
        case.run(["ghash-build", *shape, *options, *creates, "-ot.ght"], inputs, source.pipes)
        if case.chance(0.25):
            inputs, output = source.write("more", self.rows // 2), rng.choice(["-ot.ght", "-ot.ght", "-ou.ght"])
            options += rng.choice(
                [[], [], shape, shape, [rng.choice(["-k1", "-f1", "--keys-only", "--null=x"])]]
            )
            case.run(["ghash-build", "--extend=t.ght", *options, output], inputs, source.pipes)

    def query(self, options, inputs=(), pipes=True):
        if self.case.chance(0.1):
            self.case.run(["ghash-query", *options, "-"], inputs, stdin="t.ght")
        else:
            self.case.run(["ghash-query", *options, "t.ght"], inputs, pipes)

    def look(self):
        case, source = self.case, self.source
        what = case.rng.choice(["--dump", "--dump", "--dump", "--info", "--verify", "--get", "--get"])
        options = [what]
        if what == "--get":
            options = [f"--get={self.some_key()}" for _ in range(case.rng.randint(1, 3))]
        self.query(options + (case.output(source.binary) if what in ("--dump", "--get") else []))

    def some_key(self):
        columns = [self.source.columns[key] for key in self.keys]
        if self.source.binary:
            return ",".join(self.case.rng.choice("012") for _ in columns)
        fields = [self.source.field(self.case.rng.choice(column.pool)) for column in columns]
        return self.source.delimiter.join(fields).replace("\0", "")

    def probe(self):
        """Input that shares the table's keys, and the options that name them."""
        case, source = self.case, self.source
        if self.whole or case.chance(0.3):
            return source, [] if self.whole or case.chance(0.6) else ["-k", source.names(self.keys)]
        shared = [source.columns[key] for key in self.keys]
        if source.binary and case.chance(0.25):
            shared = [Column(c.name, "i32", [str(n) for n in range(9)]) for c in shared]
            other = Text(case, shared, tame=True)
        elif source.binary:
            other = Records(case, shared)
        else:
            other = Objects(case, shared) if case.chance(0.25) else Text(case, shared, tame=True)
        return other, ["-k", other.names([other.columns.index(column) for column in shared])]

    def join(self):
        case, rng = self.case, self.case.rng
        other, options = self.probe()
        kind = rng.choice(
            ["", "--join=inner", "-l", "--join=left", "--join=full", "--join=full", "-s", "-v", "-c"]
        )
        kind = rng.choice(["--join=semi", "--join=anti", "--count"]) if case.chance(0.06) else kind
        options += [kind] * bool(kind)
        if kind in ("", "--join=inner", "-l", "--join=left", "--join=full"):
            if self.mode != "compacting" and self.values and case.chance(0.3):
                options += ["-f", self.source.names(rng.sample(self.values, rng.randint(1, len(self.values))))]
            elif self.mode == "compacting" and len(self.keys) == 1 and kind != "--join=full":
                options += case.maybe(0.5, "--replace", "--replace", "-fcount", "-fcount,id")
            if kind not in ("", "--join=inner") and not other.binary:
                options += case.maybe(0.4, "--fill=NA", "--fill=0", "--fill=a,b", '--fill="')
            options += case.maybe(0.15, "--prefix=t_", "--prefix=a,")
        rows = min(case.rows(), 60000 // self.repeats + 1) if self.mode == "multivalue" else case.rows()
        inputs = other.write(f"probe{len(case.steps)}-", rows)
        self.query(
            options + other.options + other.tests() + other.chosen() + case.output(other.binary),
            inputs,
            other.pipes,
        )

    def decode(self):
        case, rng = self.case, self.case.rng
        ids = [rng.randrange(rng.choice([3, self.rows + 2])) for _ in range(case.rows())]
        options = ["--decode", *case.maybe(0.3, "-l"), *case.maybe(0.4 * (len(self.keys) == 1), "--replace")]
        if self.source.binary and case.chance(0.6):
            options, data = [*options, "-bu64,u8"], b"".join(struct.pack("<QB", n, 7) for n in ids)
        else:
            options, data = [*options, "-kn"], "".join(f"x,{n}\n" for n in ["n", *ids]).encode()
        self.query(options + case.output(), [case.add(f"ids{len(case.steps)}", data)])


def tables(case):
    table = Table(case)
    table.look()
    for _ in range(1 if case.large else 2):
        table.join()
    if table.mode == "compacting":
        table.decode()


def bounds(case, source, key):
    """A key and ascending bounds for it."""
    kind = "num" if source.binary else source.columns[key].kind
    values = {"str": ["0", "A", "a", "b\\,", "k"], "size": ["100", "1K", "1.5M", "2G"]}
    values["time"] = ["12:00", "1970-01-01", "2024-06-01T12:00Z", "2024-09-01"]
    values |= {"dmy": ["01.01.1970", "15.06.2024"], "mdy": ["1/1/1970", "6/15/2024"]}
    values = values.get(kind, ["0", "2", "7", "100"] if source.binary else ["-500", "0", "3", "1000", "900000"])
    chosen = sorted(case.rng.sample(range(len(values)), case.rng.randint(1, len(values))))
    word = "" if source.binary else f":{kind}"
    return ["-k", source.name(key) + word, "--range=" + ",".join(values[at] for at in chosen)]


def partition_mode(case, source):
    rng = case.rng
    mode = rng.choice(
        ["hash", "hash", "foreign", "value", "value", "range", "quantiles", "position", "position"]
    )
    count = rng.choice([1, 2, 3, 7, 16] + [150] * case.chance(0.2))
    if mode == "foreign":
        function = rng.choice(["spark", "kafka", "iceberg"])
        fit = [at for at, c in enumerate(source.columns) if not source.binary or c.kind in ("i32", "i64", "b7")]
        keys = rng.sample(fit, min(len(fit), rng.randint(1, 2) if function == "spark" else 1))
        kinds = [source.columns[key].kind for key in keys]
        words = [f":{kind}" * (kind in ("i32", "i64") and not source.binary) for kind in kinds]
        if keys:
            key = ",".join(source.name(key) + word for key, word in zip(keys, words, strict=True))
            skips = case.maybe(0.8 * (function != "spark" and any(words)), "--bad-rows=skip")
            return [f"--hash={count}", f"--hash-function={function}", "-k", key, *skips]
    if mode in ("hash", "foreign"):
        key = ["-k", source.key(source.pick(3))] * case.chance(0.8)
        return [f"--hash={count}", *key, *case.maybe(0.3, "--seed=1", f"--seed={2**64 - 1}")]
    if mode == "value":
        keys = source.pick()
        # Files are slow to make.
        for key in keys:
            del source.columns[key].pool[(60 if len(keys) == 1 else 8) : -2]
        hive = source.named and len(keys) < len(source.columns) and case.chance(0.5)
        return [
            "--by-value",
            "-k",
            source.key(keys),
            *["--hive"] * hive,
            *case.maybe(0.3 * hive, "--keep-keys"),
        ]
    if mode == "range":
        return bounds(case, source, source.pick(1)[0])
    if mode == "quantiles":
        return [f"--quantiles={count}", "-k", source.key(source.pick(1), ordering=True)]
    sizes = (
        ["--rows=1000", "--size=40K"] if case.large else ["--rows=7", "--rows=100", "--size=300", "--size=4K"]
    )
    return [rng.choice([*sizes, f"--round-robin={count}"])]


def partition(case):
    rng, source = case.rng, random_source(case)
    mode = partition_mode(case, source)
    options = ["gpartition", *mode, *source.options, *source.nulls * ("-k" in mode)]
    options += source.tests() + source.chosen(0.1)
    inputs = source.write("in")
    where = rng.choice(["directory"] * 5 + ["tag", "tag", "select", "filter"])
    if where == "select" and "--by-value" not in mode:
        lists = ["0"] if mode[0].endswith(("=1", "=2")) or mode[0] == "-k" else ["0", "1-2", "0,2"]
        options += [f"--select={rng.choice(lists)}", *case.output(source.binary)]
    elif where == "tag" and "--hive" not in mode:
        options += ["--tag", *case.output(source.binary)]
    elif where == "filter":
        # Commands that run side by side would print in any order.
        saving = ['--filter=cat >"fed-$(printf %s "$GPART" | sed s/=%2D/=-/g | cksum)"', "--jobs=3"]
        options += rng.choice(
            [['--filter=printf "%s\\n" "$GPART"; cat']] * 5 + [saving] * 4 + [["--filter=exit 4"]]
        )
    else:
        options += [
            "-oparts",
            *case.maybe(0.25, "--gzip", *["--zstd"] * case.has_zstd),
            *case.maybe(0.15, "--to=csv", "--to=csv", "--to=tsv"),
        ]
        options += case.maybe(0.05, "--max-parts=5", "--max-parts=1000")
        may_append = any(word.startswith(("--hash=", "--by-value", "--range")) for word in mode)
        if case.chance(0.5 if may_append else 0.15):
            case.run(options, source.write("first"), source.pipes)
            options += case.maybe(0.95, "--force", *["--append"] * 3 * may_append)
    case.run(options, inputs, source.pipes)


def matrix_value(rng):
    return rng.choice(["0", "1", "-2", "1.50", "-0.25", "+3", "1e-7", str(Decimal(rng.getrandbits(40)) / 1000)])


def matrix_market(case, height, width):
    rng = case.rng
    form = rng.choice(["coordinate", "coordinate", "array"])
    field = rng.choice(["real", "integer", "complex"] + ["pattern"] * (form == "coordinate"))
    symmetries = ["general", "general", "symmetric"] + ["skew-symmetric"] * (field != "pattern")
    symmetry = rng.choice(symmetries + ["hermitian"] * (field == "complex"))
    if symmetry != "general":
        height = width = min(height, width)
    least = {"general": -width, "skew-symmetric": 1}.get(symmetry, 0)
    places = [(i, j) for j in range(1, width + 1) for i in range(1, height + 1) if i - j >= least]
    if form == "coordinate":
        places = rng.sample(places, int(len(places) * rng.choice([0, 0.1, 0.7, 0.7])))
    lines = [f"%%MatrixMarket matrix {form} {field} {symmetry}", *case.maybe(0.4, "% a comment", "")]
    lines.append(f"{height} {width}" + f" {len(places)}" * (form == "coordinate"))
    gap = rng.choice([" ", " ", "  ", "\t"])
    for place in places:
        values = [matrix_value(rng) for _ in range({"real": 1, "complex": 2}.get(field, 0))]
        values += [str(rng.randint(-99, 99))] * (field == "integer")
        lines.append(gap.join([*map(str, place if form == "coordinate" else ()), *values]))
    end = rng.choice(["\n", "\n", "\r\n"])
    return "m.mtx", "".join(line + end for line in lines).encode(), []


def matrix_cells(case, height, width):
    rng = case.rng
    count = int(height * width * rng.choice([0.1, 0.7]))
    places = [divmod(place, width) for place in rng.sample(range(height * width), count)]
    data = "".join(f"{i + 1} {j + 1} {matrix_value(rng)}\n" for i, j in places).encode() or b"0 0 0\n"
    if case.chance(0.5):
        return "m.ijv", data, ["--cells", f"--shape={height}x{width}"]
    case.add("cells.mtd", f'{{"rows": {height}, "cols": {width}, "format": "text"}}'.encode())
    return "cells", data, ["--cells"]


def matrix_binary(case, height, width):
    rng = case.rng
    kind = rng.choice([*CODES, "f64be", "i16be"])
    flat = case.chance(0.1)
    data = b"".join(
        rng.choices([random_binary(rng, kind) for _ in range(99)], k=height * (1 if flat else width))
    )
    if not flat and case.chance(0.4):
        return "m.bin", data, ["-b", kind, f"--shape={height}x{width}"]
    return "m.npy", npy(rng, dtype(kind), (height,) if flat else (height, width), data, case.chance(0.4)), []


def matrix_dense(case, height, width):
    rng = case.rng
    dialects = [("m.csv", ",", ["--csv"]), ("m.tsv", "\t", []), ("m", ";", ["-t;"]), ("m", " \t ", ["-w"])]
    name, delimiter, options = rng.choice(dialects)
    values = [matrix_value(rng) for _ in range(50)] + ["NaN"] + [""] * (options != ["-w"])
    values += ['"1,5"', '"two\nlines"'] * (delimiter == ",")
    rows = [rng.choices(values, k=width) for _ in range(height)] + [[]] * case.chance(0.2)
    if case.chance(0.3):
        rows, options = [[f"c{j}" for j in range(width)], *rows], [*options, "-H"]
    end = rng.choice(["\n", "\n", "\r\n"])
    return name, "".join(delimiter.join(row) + end for row in rows).encode(), options


def matrix(case):
    rng = case.rng
    height, width = (rng.randint(120, 260) if case.large else rng.choice([1, 2, 5, 9, 24]) for _ in range(2))
    make = rng.choice([matrix_market, matrix_market, matrix_cells, matrix_binary, matrix_binary, matrix_dense])
    name, data, options = make(case, height, width)
    if case.chance(0.06):
        at = rng.randrange(len(data))
        data = rng.choice([data[:at], data + b"1 1 1\n", data[:at] + b"x" + data[at + 1 :]])
    m, n = (rng.choice([30, 64, 200] if case.large else [2, 3, 8, 30]) for _ in range(2))
    forms = ["NONE", "ROW_WISE", "COLUMN_WISE", "ROW_BLOCK_WISE", "COLUMN_BLOCK_WISE", f"ROW_BLOCK_WISE_N,{n}"]
    form = rng.choice([*forms, f"COLUMN_BLOCK_WISE_N,{n}", *[f"BLOCK_WISE_M_N,{m},{n}"] * 3, "other"])
    options += case.maybe(0.8 * form.endswith("BLOCK_WISE"), f"--block-size={n}")
    options += case.maybe(0.8 * (form == "other"), "--lenient") + case.maybe(0.15, "--gzip")
    form = form.lower().replace("_", "-") if case.chance(0.2) else form
    plain = name in ("cells", "m.bin")
    inputs = [case.add(name, data, 0 if plain else 0.2)]
    for force in [[], ["--force"]][: rng.choice([1, 1, 1, 2])]:
        case.run(["gpartition", f"--matrix={form}", *options, *force, "-oparts"], inputs, name != "cells")
    case.run(["gpartition", "--merge", *case.maybe(0.3, "-owhole", "-owhole.gz"), "parts"])


MISTAKES = {
    "": """
        --threads=0 --threads=x --memory=1X --device=tpu -tabcdefghi -k0 -k3-1 -k1:what -k1:num:time -k,
        -bu33 -bx4
        --skip=-1 --encoding=none --bad-rows=maybe --max-record=2G --thousands=ab -w --csv --tsv --quotes -z
        -bu32 --no-such-option absent . -oabsent/out --rejects=absent/out --to=xml --decimal-comma
        --thousands=, -k9 --where=1 --where=1==2 --where=9=1 --columns=9 --jsonl --access-log --max-bad=x
    """,
    "ghash-build": """
        -mother --space=1 --space=9 --duplicates=any --keys-only -f2 -f1 --create -mcompacting
        --extend=absent --extend=in.csv --extend=t.ght --duplicates=last -mmultivalue -k1:asc -k1 --print=new
        --print=some --each --first-id=1
    """,
    "ghash-query": """
        --join=outer -l -s -v -c --dump --info --verify --replace --decode -e1 -e9 -f9 -f2 --fill=x
        --prefix=p -k1:num -k1,2
    """,
    "gtopk": """
        -n-1 -nx --offset=x --nulls=never --ties=none -c -g1:asc -k2:asc:desc -k2 --nulls=drop -g1 --rank
        --sum=2 --mean=9 --decimals=1
    """,
    "gpartition": """
        --hash=0 --hash=2 --hash=2 --rows=0 --rows=1 --size=0 --range=2,1 --range=x --quantiles=0 --by-value
        --hive --seed=1 --hash-function=md5 --hash-function=kafka --select=9 --select=x --tag --tag --jobs=2
        --filter=cat --gzip --force --merge --cells --shape=2 --matrix=NONE --matrix=ROW_BLOCK_WISE_N
        --block-size=0 --lenient -oparts -oparts -oin.csv --max-parts=1 --round-robin=2 --append --keep-keys
    """,
}


def usage(case):
    """Options that are wrong, or may conflict."""
    rng = case.rng
    case.add("in.csv", b"1,5\n2,7\n3,7\n")
    case.run(["ghash-build", "-k1", "-ot.ght", "in.csv"])
    for tool in TOOLS:
        choices = [rng.choice([MISTAKES[""], MISTAKES[tool], MISTAKES[tool]]) for _ in range(rng.randint(1, 3))]
        table = [rng.choice(["t.ght"] * 9 + ["in.csv"])] * (tool == "ghash-query")
        case.run([tool, *(rng.choice(words.split()) for words in choices), *table], ["in.csv"])


SCENARIOS = {ranking: 16, long_ranking: 1, totals: 12, selection: 8, new_rows: 8, tables: 18, join_of_files: 8}
SCENARIOS |= {partition: 19, matrix: 6, usage: 4}
