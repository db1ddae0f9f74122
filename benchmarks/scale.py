"""Data beyond memory: files of 10 million to a billion rows, and Spark. Run with `make bench-scale`.

It needs about 20 GB of temporary space. Name sections to run only those.
"""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import heading, race, scored, seconds

import rocwise as rw

GROUP_AND_WINDOW = """
    WITH by_score AS (SELECT score, sum(y) AS p, count(*) - sum(y) AS n FROM read_parquet(?) GROUP BY score),
    ranked AS (SELECT p, n, sum(n) OVER (ORDER BY score ROWS UNBOUNDED PRECEDING) - n / 2 AS below FROM by_score)
    SELECT sum(p * below) / sum(p) / sum(n) FROM ranked
"""


def write(folder, rows, prevalence):
    path, schema = Path(folder, "scores.parquet"), pa.schema({"y": pa.int8(), "score": pa.float64()})
    with pq.ParquetWriter(path, schema, use_dictionary=["y"]) as writer:
        for seed in range(rows // 2_000_000):
            y, score = scored(2_000_000, prevalence, seed=seed)
            writer.write_table(pa.table([y.astype(np.int8), score], schema=schema))
    return path


def command(path, *flags):
    """The seconds, peak memory in GB, and AUC of `rocwise evaluate`, as a process of its own."""
    words = [
        "-m",
        "rocwise",
        "evaluate",
        path,
        *["--label", "y", "--score", "score", "--cost-fp", "1", "--cost-fn", "4", "--json"],
        *flags,
    ]
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss / 2**20, json.loads(output)["models"][0]["auc"]["value"]


def _duckdb_auc(path):
    import duckdb

    start = time.perf_counter()
    return duckdb.execute(GROUP_AND_WINDOW, [str(path)]).fetchone()[0], time.perf_counter() - start


def files():
    heading("`rocwise evaluate` on Parquet")
    notes = []
    for prevalence in 0.02, 0.5:
        with TemporaryDirectory() as folder:
            small = [
                min(command(write(folder, 10_000_000, prevalence), *flags) for _ in range(2))
                for flags in ([], ["--stream"])
            ]
            path = write(folder, 100_000_000, prevalence)
            ours, memory, auc = min(command(path) for _ in range(2))
            # In a process of its own, since a child's peak memory would start from this one's.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                expected, peer = pool.submit(_duckdb_auc, path).result()
        race(f"100M rows, {prevalence:.0%} positive", ours, {"DuckDB, AUC alone": peer}, target=3)
        notes.append(
            f"At {prevalence:.0%}: peak memory {memory:.2f} GB (at most 1.5); AUC differs from DuckDB's by "
            f"{abs(auc - expected):.0e}; 10M rows take {small[0][0]:.1f} s loaded whole and {small[1][0]:.1f} s in "
            "batches."
        )
    print("", *notes, sep="\n")


def billion():
    with TemporaryDirectory() as folder:
        duration, memory, _ = command(write(folder, 10**9, 0.5))
    print(f"\n1 billion rows, 50% positive: {duration:.0f} s, peak memory {memory:.2f} GB.")


def spark():
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.memory": "8g"}
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    heading("Spark, `local[2]`")
    with TemporaryDirectory() as folder:
        path = write(folder, 20_000_000, 0.02)
        frame, evaluator = (
            session.read.parquet(str(path)),
            BinaryClassificationEvaluator(rawPredictionCol="score", labelCol="y"),
        )
        results = []

        def ours():
            results.append(
                rw.evaluate(frame, label="y", scores="score", goal=rw.Goal(cost_fp=1, cost_fn=4)).curves["score"].auc
            )

        peer = seconds(lambda: results.append(evaluator.evaluate(frame)), least=2)
        race("`rw.evaluate`, 20M rows, 2% positive", ours, {"`BinaryClassificationEvaluator`": peer}, target=10)
        exact = rw.curve(*pq.read_table(path).columns).auc
    print(
        f"\nAUC against that in memory: ours differs by {abs(results[-1] - exact):.0e}, MLlib's by "
        f"{abs(results[0] - exact):.0e}."
    )
    session.stop()


SECTIONS = {section.__name__: section for section in (files, billion, spark)}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
