"""An independent calculation of recency, frequency and monetary value, to check Segue against."""

from pathlib import Path

import numpy as np
import pandas as pd


def read_events(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str)


def recount(events: pd.DataFrame, as_of: pd.Timestamp | None = None) -> pd.DataFrame:
    """`events` are text, with customer_id, order_id, time, kind and amounts. As of the last by default."""
    time = pd.to_datetime(events.time, utc=True, format="ISO8601")
    sign = events.kind.map({"purchase": 1, "refund": -1}).fillna(0)
    lines = (
        events.amount.astype(float)
        if "amount" in events
        else events.quantity.astype(float) * events.unit_price.astype(float)
    )
    amount = sign * lines
    purchases = events.assign(time=time)[sign > 0].groupby("customer_id")
    table = pd.DataFrame({"monetary": amount.groupby(events.customer_id).sum()})
    table["frequency"] = purchases.order_id.nunique().reindex(table.index, fill_value=0)
    table["recency_days"] = ((time.max() if as_of is None else as_of) - purchases.time.max()) / pd.Timedelta(days=1)
    return table.sort_index()


def assert_matches(segments: pd.DataFrame, expected: pd.DataFrame) -> None:
    assert list(segments.index) == list(expected.index)
    np.testing.assert_array_equal(segments.frequency, expected.frequency)
    np.testing.assert_allclose(segments.monetary, expected.monetary, rtol=0, atol=1e-4)
    bought = expected.frequency > 0
    np.testing.assert_allclose(segments.recency_days[bought], expected.recency_days[bought], rtol=0, atol=1e-6)


def json_records(events: pd.DataFrame) -> list[str]:
    return events.to_json(orient="records", lines=True).splitlines()
