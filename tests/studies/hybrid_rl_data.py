"""The Hybrid-RL study's data: Segue's own features at three points in time, and what customers did after each."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from tools.datasets import event_file
from tools.paths import DATA
from tools.services import read_segments, segue

NOT_FEATURES = ["segment_id", "segment_name", "rfm_label", "model_version", "as_of"]


def retail():
    lines = pd.read_csv(event_file("retail"), dtype={"customer_id": str, "order_id": str}, parse_dates=["time"])
    orders = lines.assign(amount=lines.quantity * lines.unit_price).groupby(["customer_id", "order_id", "kind"])
    return orders.agg(time=("time", "min"), amount=("amount", "sum")).round({"amount": 2}).reset_index()


def salon():
    def read(name, kind, **columns):
        rows = pd.read_csv(DATA / "salon" / f"{name}.csv.gz")
        events = pd.DataFrame({field: rows[column] for field, column in columns.items()}).assign(kind=kind)
        return events.assign(time=pd.to_datetime(events.time, format="%m/%d/%Y", utc=True)).dropna()

    events = pd.concat(
        [
            read("receipts", "purchase", customer_id="Client", time="Date", amount="Amount", category="Description"),
            read("bookings", "completed", customer_id="Code", time="Date"),
            read("cancellations", "cancellation", customer_id="Code", time="Cancel Date"),
            read("no-shows", "no_show", customer_id="Code", time="Date"),
        ]
    )
    return events[events.customer_id != "WALK_IN"]


def clinic():
    rows = pd.read_csv(DATA / "clinic" / "appointments.csv.gz", dtype=str)
    day = pd.to_datetime(rows.AppointmentDay)
    visit = pd.DataFrame({"customer_id": rows.PatientId, "order_id": rows.AppointmentID, "scheduled_at": day})
    bookings = visit.assign(time=pd.to_datetime(rows.ScheduledDay), kind="booking")
    kinds = rows["No-show"].map({"Yes": "no_show", "No": "completed"})
    return pd.concat([bookings, visit.assign(time=day + pd.Timedelta(hours=23), kind=kinds)])


DATA_SETS = {"retail": retail, "salon": salon, "clinic": clinic}


@dataclass
class Moment:
    features: pd.DataFrame
    outcome: pd.Series  # log(1 + spend) over the next tenth of the events, or of visits if there are no prices


def moments(events):
    """After 80% of the events (the end of W1), and after 85% and 90% (within W2)."""
    done = events[events.kind == ("purchase" if "amount" in events else "completed")]
    for share in (0.8, 0.85, 0.9):
        cut, horizon = events.time.quantile([share, min(share + 0.1, 1)])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "events.csv")
            events[events.time <= cut].to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
            segue("segment", path, "--out", folder)
            features = read_segments(Path(folder, "segments.csv")).drop(columns=NOT_FEATURES)
        ahead = done[(done.time > cut) & (done.time <= horizon)].groupby("customer_id")
        outcome = ahead.amount.sum() if "amount" in events else ahead.size()
        yield Moment(features, np.log1p(outcome.clip(lower=0).reindex(features.index, fill_value=0)))


def scaler(features):
    """The paper's preprocessing: winsorise at 1-99%, take logs above skewness 1.5, and standardise."""
    low, high = features.quantile(0.01), features.quantile(0.99)
    kept = features.columns[high > low]

    def clipped(table):
        return table[kept].clip(low[kept], high[kept], axis=1).to_numpy()

    skewed = pd.DataFrame(clipped(features)).skew().to_numpy() > 1.5

    def logged(table):
        values = clipped(table)
        return np.where(skewed, np.log1p(values.clip(0)), values)

    mean, spread = logged(features).mean(0), logged(features).std(0)
    return lambda table: (logged(table) - mean) / spread
