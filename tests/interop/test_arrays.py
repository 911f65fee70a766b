"""NumPy and SciPy load our parts of the files that they wrote, and find their own slices."""

import io
import itertools
import subprocess

import numpy as np
import scipy.io
import scipy.sparse
from support import Case, tiles

FORMATS = ["NONE", "ROW_WISE", "COLUMN_WISE", "ROW_BLOCK_WISE", "COLUMN_BLOCK_WISE"]
FORMATS += ["ROW_BLOCK_WISE_N,7", "COLUMN_BLOCK_WISE_N,5", "BLOCK_WISE_M_N,8,6"]


def merged(parts):
    return subprocess.check_output(["gpartition", "--merge", parts])


def market_matrix(rng, field, symmetry):
    values = rng.normal(size=(19, 23 if symmetry == "general" else 19)) * 100
    values = {"integer": values.astype(int), "complex": values + 1j / values}.get(field, values)
    values = values * (rng.random(values.shape) < 0.4)
    if symmetry != "general":
        values = (
            values
            + {"symmetric": values.T, "skew-symmetric": -values.T, "hermitian": values.conj().T}[symmetry]
        )
    return (values != 0).astype(float) if field == "pattern" else values


def load_market(source):
    matrix = scipy.io.mmread(source)
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


class Arrays(Case):
    def test_numpy_parts(self):
        rng, path = np.random.default_rng(1), self.folder / "m.npy"
        dtypes = ["?", "i1", ">u2", "<i4", ">i8", "<f2", ">f4", "<f8", "longdouble", "<c8", ">c16", "<M8[ns]"]
        for dtype, order, form in itertools.product(dtypes, "CF", FORMATS):
            whole = rng.integers(0, 100, (19, 23)).astype(dtype, order=order)
            np.save(path, whole)
            parts = self.partition(path, f"--matrix={form}")
            for part, place in tiles(parts):
                np.testing.assert_array_equal(np.load(part), whole[place], strict=True)
            self.assertEqual(merged(parts), path.read_bytes())

    def test_numpy_versions_and_vectors(self):
        whole, path = np.arange(20.0), self.folder / "v.npy"
        for version in 1, 2, 3:
            with path.open("wb") as file:
                np.lib.format.write_array(file, whole, version=(version, 0))
            for part, (rows, _) in tiles(self.partition(path, "--matrix=ROW_BLOCK_WISE_N,7")):
                np.testing.assert_array_equal(np.load(part), whole[rows], strict=True)

    def test_numpy_records(self):
        rng, path = np.random.default_rng(2), self.folder / "r.npy"
        records = np.zeros(500, np.dtype([("it's", "u1"), ("größe", ">f8"), ("天", "S3")], align=True))
        records["it's"], records["größe"] = rng.integers(0, 256, 500), rng.normal(size=500)
        np.save(path, records)
        best = np.frombuffer(subprocess.check_output(["gtopk", "-k", "größe", path]), records.dtype)
        np.testing.assert_array_equal(best, np.sort(records, order="größe")[:-11:-1])
        table = np.asfortranarray(rng.normal(size=(500, 3)))
        np.save(path, table)
        best = np.frombuffer(subprocess.check_output(["gtopk", "-k", "2", path])).reshape(-1, 3)
        np.testing.assert_array_equal(best, table[np.argsort(-table[:, 1])[:10]])

    def test_scipy_parts(self):
        rng, path = np.random.default_rng(3), self.folder / "m.mtx"
        kinds = [*itertools.product(["real", "integer", "complex"], ["general", "symmetric", "skew-symmetric"])]
        kinds += [("complex", "hermitian"), ("pattern", "general"), ("pattern", "symmetric")]
        for (field, symmetry), sparse, form in itertools.product(kinds, [True, False], FORMATS):
            whole = market_matrix(rng, field, symmetry)
            stored = scipy.sparse.coo_array(whole) if sparse or field == "pattern" else whole
            scipy.io.mmwrite(path, stored, field=field, symmetry=symmetry)
            self.assertEqual(scipy.io.mminfo(path)[4:], (field, symmetry))
            parts = self.partition(path, f"--matrix={form}")
            for part, place in tiles(parts):
                np.testing.assert_array_equal(load_market(part), whole[place], strict=True)
            np.testing.assert_array_equal(load_market(io.BytesIO(merged(parts))), whole)
