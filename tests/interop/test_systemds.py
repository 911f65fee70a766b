"""SystemDS read()s our parts, and finds the shapes and sums of the matching slices."""

import importlib.util
import json
import subprocess
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from support import Case, tiles

# The shapes and densities of SystemDS's own tests of partitioning.
SHAPES = [((2001, 50), 0.7), ((50, 2001), 0.1), ((1014, 2024), 0.01)]
FORMATS = ["NONE", "ROW_WISE", "COLUMN_WISE", "ROW_BLOCK_WISE", "COLUMN_BLOCK_WISE"]
FORMATS += ["ROW_BLOCK_WISE_N,200", "COLUMN_BLOCK_WISE_N,200", "BLOCK_WISE_M_N,200,200"]
# The second sum changes if a value moves within its part.
SUMMARY = """{X} = read("{path}")
weighted = sum(t(seq(1, nrow({X}))) %*% {X} %*% seq(1, ncol({X})))
print("part " + nrow({X}) + " " + ncol({X}) + " " + sum({X}) + " " + weighted)
"""


def summary(values):
    rows, columns = values.shape
    return [rows, columns, values.sum(), np.arange(1, rows + 1) @ values @ np.arange(1, columns + 1)]


def random_matrix(shape, density):
    rng = np.random.default_rng(1)
    return rng.integers(-400, 400, shape) / 4 * (rng.random(shape) < density)


def save_cells(path, values):
    np.savetxt(path, [(i + 1, j + 1, values[i, j]) for i, j in np.argwhere(values)], fmt="%d %d %g")
    Path(f"{path}.mtd").write_text(json.dumps({"rows": len(values), "cols": values.shape[1], "format": "text"}))


class SystemDS(Case):
    def run_script(self, text):
        package = Path(importlib.util.find_spec("systemds").origin).parent
        (self.folder / "script.dml").write_text(text)
        command = ["java", "-cp", f"{package}/*:{package}/lib/*", "--add-modules=jdk.incubator.vector"]
        command += ["org.apache.sysds.api.DMLScript", "-exec", "singlenode", "-f", "script.dml"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertNotRegex(done.stdout + done.stderr, "Exception|An Error Occurred", done.stdout + done.stderr)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.splitlines()

    def check(self, splits):
        """Takes directories and their matrices. Of many parts, it reads a spread that includes the last."""
        chosen = []
        for parts, values in splits:
            listed = [(path, summary(values[place])) for path, place in tiles(parts)]
            chosen += listed[:: -(1 + len(listed) // 8)]
        lines = self.run_script(
            "".join(SUMMARY.format(X=f"X{i}", path=path) for i, (path, _) in enumerate(chosen))
        )
        found = [list(map(float, line.split()[1:])) for line in lines if line.startswith("part ")]
        for (path, expected), numbers in zip(chosen, found, strict=True):
            self.assertEqual(numbers, expected, path)

    def check_all_formats(self, name, save, *options):
        splits = []
        for shape, density in SHAPES:
            values, path = random_matrix(shape, density), self.folder / name
            save(path, values)
            splits += [(self.partition(path, f"--matrix={form}", *options), values) for form in FORMATS]
        self.check(splits)

    def test_dense(self):
        self.check_all_formats("m.csv", lambda path, values: np.savetxt(path, values, "%g", ","))

    def test_cells(self):
        self.check_all_formats("m.ijv", save_cells, "--cells")

    def test_matrix_market(self):
        self.check_all_formats(
            "m.mtx", lambda path, values: scipy.io.mmwrite(path, scipy.sparse.coo_array(values))
        )

    def test_dialects_and_empty_parts(self):
        values, path, splits = random_matrix((9, 7), 0.3), self.folder / "m", []
        values[5:, 4:] = 0
        for options, saving in [
            (["--tsv"], {"delimiter": "\t"}),
            (["-w"], {"delimiter": "   "}),
            (["-t", ";", "--no-quotes"], {"delimiter": ";", "newline": "\r\n"}),
            (["-H"], {"delimiter": ",", "header": "a,b,c,d,e,f,g", "comments": ""}),
            (["--csv", "--gzip"], {"delimiter": ","}),
        ]:
            np.savetxt(path, values, "%g", **saving)
            splits.append((self.partition(path, "--matrix=BLOCK_WISE_M_N,5,4", *options), values))
        save_cells(path, values)
        splits.append((self.partition(path, "--matrix=BLOCK_WISE_M_N,5,4", "--cells"), values))
        scipy.io.mmwrite(f"{path}.mtx", scipy.sparse.coo_array(values))
        splits.append((self.partition(f"{path}.mtx", "--matrix=BLOCK_WISE_M_N,5,4"), values))
        self.check(splits)

    def test_edge_list(self):
        pairs = np.unique(np.random.default_rng(1).integers(0, 300, (2000, 2)), axis=0)
        source = self.save_csv(["from", "to"], [(f"node {a}", f"node {b}") for a, b in pairs])
        ids = {node: place for place, node in enumerate(dict.fromkeys(pairs.flat))}
        rows, columns = np.vectorize(ids.get)(pairs).T
        values = scipy.sparse.coo_array((np.ones(len(pairs)), (rows, columns)), (len(ids), len(ids))).toarray()
        coded = self.folder / "coded.csv"
        script = 'ghash-build -m compacting --each --first-id=1 -k from,to "$0" | ghash-query --replace - "$0"'
        coded.write_bytes(subprocess.run(["sh", "-c", script, source], check=True, capture_output=True).stdout)
        shape = f"--shape={len(ids)}x{len(ids)}"
        self.check([(self.partition(coded, "--matrix=BLOCK_WISE_M_N,128,100", "--cells", "-H", shape), values)])

    def test_files_that_it_wrote(self):
        matrices = {"X": np.arange(12.0).reshape(3, 4), "Z": np.zeros((3, 4))}
        kinds = {"text": ["--cells"], "mm": [], "csv": ["--csv"]}
        files = [(name, kind) for name in matrices for kind in kinds]
        self.run_script(
            "X = matrix(seq(0, 11), rows=3, cols=4)\nZ = matrix(0, rows=3, cols=4)\n"
            + "".join(f'write({name}, "{name}.{kind}", format="{kind}")\n' for name, kind in files)
        )
        self.check(
            (
                self.partition(self.folder / f"{name}.{kind}", "--matrix=BLOCK_WISE_M_N,2,3", *kinds[kind]),
                matrices[name],
            )
            for name, kind in files
        )
