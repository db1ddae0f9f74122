"""NannyML on the monitoring benchmark's files, run by speed.py in NannyML's own environment. It prints its seconds."""

import os
import sys
from pathlib import Path

os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"

import nannyml
import pandas as pd
from timing import seconds

reference, live = (pd.read_parquet(Path(sys.argv[1], f"{name}.parquet")) for name in ("reference", "live"))
for table in reference, live:
    table["y"], table["flag"] = table["y"].astype(int), (table["score"] >= 0.2).astype(int)
weekly = {"timestamp_column_name": "time", "chunk_period": "W"}


def run():
    """Its realised performance and its default drift measure: less than rocwise gives, and with no estimate."""
    columns = {"y_true": "y", "y_pred": "flag", "y_pred_proba": "score", "problem_type": "classification_binary"}
    performance = nannyml.PerformanceCalculator(metrics=["roc_auc", "precision", "recall"], **columns, **weekly)
    drift = nannyml.UnivariateDriftCalculator(column_names=["score", *(f"x{i}" for i in range(10))], **weekly)
    return [calculator.fit(reference).calculate(live) for calculator in (performance, drift)]


print(seconds(run, least=2))
