"""From a file to segments.csv: `segue segment` beside pandas, Polars and DuckDB, each with scikit-learn.

Each peer is a script in a process of its own, which writes the same purchase features and a segment for each customer.
It runs in the three forms of harness/peer_models.py, from Segue's own steps down to a single fit. Times are given with
and without Python's start and imports.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness.peer_models import FEATURES, FORMS
from tools.paths import BINARY

DAY = 86_400


def generate(path, rows, shuffled):
    """Two years of a shop with skewed customers, three lines an order and some returns."""
    import polars as pl

    random = np.random.default_rng(1)
    orders = rows // 3
    customer = (rows // 20 * random.random(orders) ** 2).astype(np.int64)
    seconds = np.sort(random.integers(1_640_995_200, 1_640_995_200 + 730 * DAY, orders))
    order = random.integers(0, orders, rows)
    order = order if shuffled else np.sort(order)
    columns = {
        "InvoiceNo": order + 100_000,
        "StockCode": random.integers(10_000, 15_000, rows),
        "Quantity": random.integers(1, 6, rows) * np.where(random.random(rows) < 0.02, -1, 1),
        "InvoiceDate": (seconds[order] * 1000).astype("datetime64[ms]"),
        "UnitPrice": np.round(random.lognormal(1.5 + customer[order] % 3 * 0.5, 0.6) + 0.01, 2),
        "CustomerID": customer[order] + 10_000,
    }
    pl.DataFrame(columns).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def with_pandas(path, out, form):
    import pandas as pd

    rows = pd.read_csv(path, usecols=lambda name: name != "StockCode", parse_dates=["InvoiceDate"])
    rows["age"] = (rows.InvoiceDate.max() - rows.InvoiceDate).dt.total_seconds() / DAY
    rows["amount"] = rows.Quantity * rows.UnitPrice
    rows["spend"] = rows.amount.clip(lower=0)
    orders = rows.groupby(["CustomerID", "InvoiceNo"], sort=False).agg({"age": "min", "amount": "sum", "spend": "sum"})
    orders = orders.reset_index(0).rename(columns={"amount": "monetary"}).assign(frequency=lambda o: 1 * (o.spend > 0))
    for days in (30, 90):
        orders[f"freq_{days}d"] = orders.frequency * (orders.age < days)
        orders[f"spend_{days}d"] = orders.spend * (orders.age < days)
    table = orders.groupby("CustomerID").sum()
    table["tenure_days"] = orders.groupby("CustomerID").age.max()
    table["recency_days"] = orders[orders.spend > 0].groupby("CustomerID").age.min()
    table["avg_spending"] = table.spend / table.frequency
    table["refund_rate"] = (1 - table.monetary / table.spend).clip(upper=1)

    def sample_orders(n):
        return orders[orders.CustomerID % n == 0][["CustomerID", "age", "monetary", "spend"]].to_numpy().T

    segments = form(table, sample_orders)
    table[FEATURES].assign(segment_id=segments).to_csv(out, index_label="customer_id")


def with_polars(path, out, form):
    import polars as pl

    date, age, spend = pl.col("InvoiceDate"), pl.col("age"), pl.col("spend")
    rows = pl.scan_csv(path, schema_overrides={"InvoiceDate": pl.Datetime("ms")})
    amount = pl.col("Quantity") * pl.col("UnitPrice")
    orders = rows.group_by("CustomerID", "InvoiceNo").agg(date.max(), net=amount.sum(), spend=amount.clip(0).sum())
    orders = orders.with_columns(age=(date.max() - date).dt.total_seconds() / DAY).collect()
    recent = {f"freq_{days}d": ((age < days) & (spend > 0)).sum() for days in (30, 90)}
    recent |= {f"spend_{days}d": (spend * (age < days)).sum() for days in (30, 90)}
    table = orders.group_by(customer_id="CustomerID").agg(
        recency_days=pl.when(spend > 0).then(age).min(),
        frequency=(spend > 0).sum(),
        monetary=pl.col("net").sum(),
        tenure_days=age.max(),
        avg_spending=spend.sum() / (spend > 0).sum(),
        refund_rate=(1 - pl.col("net").sum() / spend.sum()).clip(upper_bound=1),
        **recent,
    )

    def sample_orders(n):
        return orders.filter(pl.col("CustomerID") % n == 0)["CustomerID", "age", "net", "spend"].to_numpy().T

    table.with_columns(segment_id=form(table, sample_orders)).write_csv(out)


def with_duckdb(path, out, form):
    import duckdb

    recent = ", ".join(
        f"count_if(age < {days} AND spend > 0) freq_{days}d, sum(if(age < {days}, spend, 0)) spend_{days}d"
        for days in (30, 90)
    )
    duckdb.sql(f"""
        CREATE TABLE orders AS
        SELECT CustomerID, (max(seconds) OVER () - seconds) / {DAY} age, net, spend FROM (
            SELECT CustomerID, epoch(max(InvoiceDate)) AS seconds, sum(Quantity * UnitPrice) net,
                   sum(greatest(Quantity * UnitPrice, 0)) spend
            FROM read_csv('{path}') GROUP BY CustomerID, InvoiceNo);
        CREATE TABLE features AS
        SELECT CustomerID customer_id, min(age) FILTER (spend > 0) recency_days, count_if(spend > 0) frequency,
               sum(net) monetary, max(age) tenure_days, sum(spend) / frequency avg_spending,
               least(1 - sum(net) / sum(spend), 1) refund_rate, {recent}
        FROM orders GROUP BY CustomerID""")

    def sample_orders(n):
        return duckdb.sql(f"FROM orders WHERE CustomerID % {n} = 0").fetchnumpy().values()

    columns = duckdb.sql(f"SELECT {', '.join(FEATURES)} FROM features").fetchnumpy()
    table = {name: np.ma.filled(column, 0) for name, column in columns.items()}
    duckdb.register("segments", {"segment_id": form(table, sample_orders)})
    duckdb.sql(f"COPY (FROM features POSITIONAL JOIN segments) TO '{out}'")


PEERS = {"pandas": with_pandas, "polars": with_polars, "duckdb": with_duckdb}


def run_peer(name, form, path, out):
    __import__(name)
    start = time.perf_counter()
    PEERS[name](path, out, FORMS[form])
    print(time.perf_counter() - start)


def measure(command, repeats):
    """The best run's seconds, the same without imports, its CPU seconds and its peak megabytes."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    # scikit-learn's threads only slow it down on samples of this size.
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        seconds = time.perf_counter() - start
        working = seconds if command[0] == BINARY else float(output)
        runs.append((seconds, working, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return np.min(runs, axis=0)


def check_equal(ours, theirs):
    import polars as pl

    tables = [pl.read_csv(path, infer_schema_length=None).sort("customer_id") for path in (ours, theirs)]
    assert tables[0]["customer_id"].equals(tables[1]["customer_id"])
    buyers = tables[0]["frequency"] > 0
    for name in FEATURES:
        np.testing.assert_allclose(
            *(table.filter(buyers)[name].cast(pl.Float64) for table in tables), 1e-4, 0.006, err_msg=name
        )


def compare(folder, rows, shuffled, peers, repeats):
    path = folder / "orders.csv"
    # In a process of its own, as a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, __file__, "--generate", path, str(rows), str(int(shuffled))], check=True)
    results = {"Segue": measure([BINARY, "segment", path, "--out", folder], repeats)}
    for name, form in peers:
        command = [sys.executable, __file__, "--peer", name, form, path, folder / "peer.csv"]
        results[f"{name}, {form}"] = measure(command, repeats)
        subprocess.run([sys.executable, __file__, "--check", folder / "segments.csv", folder / "peer.csv"], check=True)
    ours = results["Segue"][0]
    for name, (seconds, working, cpu, megabytes) in results.items():
        cells = [f"{rows:,} {'shuffled' if shuffled else 'by time'}", name, f"{seconds:.2f}", f"{seconds / ours:.1f}x"]
        cells += [f"{working:.2f}", f"{working / ours:.1f}x", f"{cpu:.2f}", f"{megabytes:.0f}"]
        print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one run of a million rows")
    for step in ("--generate", "--peer", "--check"):
        parser.add_argument(step, nargs="+", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.generate:
        return generate(args.generate[0], *map(int, args.generate[1:]))
    if args.peer:
        return run_peer(*args.peer)
    if args.check:
        return check_equal(*args.check)
    print("| rows | program | seconds | against Segue | without imports | against Segue | CPU seconds | peak MB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), 10**6, False, itertools.product(PEERS, FORMS), 1 if args.quick else 2)
        if not args.quick:
            compare(Path(folder), 10**6, True, [("polars", "same work")], 1)
            compare(Path(folder), 10**7, False, [("polars", "same work"), ("polars", "one fit")], 1)


if __name__ == "__main__":
    main()
