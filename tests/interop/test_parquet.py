"""The commands that the manual and the messages give for Parquet work, with DuckDB's own program."""

import re
import subprocess
from pathlib import Path

import duckdb
from support import Case

ROOT = Path(__file__).parents[2]
# More than DuckDB samples by default.
WHOLE_AMOUNTS = 100_000


class Parquet(Case):
    def shell(self, script):
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True).stdout

    def save_orders(self):
        rows = "(VALUES ('Lee, Jo', 1.25), (NULL, 2), ('NULL', NULL), ('Lee, Jo', 3)) orders(customer, amount)"
        duckdb.execute(f"COPY (FROM {rows}) TO '{self.folder}/orders.parquet'")

    def test_manual(self):
        script = re.search(
            r"^\.Ss Parquet$.*?^\.Bd.*?$(.*?)^\.Ed", (ROOT / "man/gfilters-guide.7").read_text(), re.M | re.S
        )
        (self.folder / "users.csv").write_text('id,name\n7,Ana\n8,"Lee, Jo"\n')
        (self.folder / "orders.csv").write_text("user,amount\n" + "7,1\n" * WHOLE_AMOUNTS + "8,1.5\n")
        self.assertEqual(self.shell(script[1]), f'sum_amount,name\n{WHOLE_AMOUNTS}.0,Ana\n1.5,"Lee, Jo"\n')

    def test_readme(self):
        self.save_orders()
        self.shell(re.search(r"^duckdb [^`]*", (ROOT / "README.md").read_text(), re.M)[0])
        totals = duckdb.execute(f"FROM '{self.folder}/totals.parquet'").fetchall()
        self.assertEqual(totals, [(4.25, "Lee, Jo"), (2, None), (None, "NULL")])

    def test_message(self):
        self.save_orders()
        advice = self.shell("! gtopk orders.parquet 2>&1").partition("pipe it in with: ")[2]
        self.assertEqual(self.shell(advice), 'customer,amount\n"Lee, Jo",1.25\n,2.00\nNULL,\n"Lee, Jo",3.00\n')
