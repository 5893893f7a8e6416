"""The public data sets as their publishers wrote them, against pandas."""

import numpy as np
import pandas as pd
from tools.datasets import needs_public_data
from tools.paths import DATA
from tools.services import read_segments, segue

pytestmark = needs_public_data


def segment(folder, out, *flags):
    summary = segue("segment", *sorted((DATA / folder).iterdir()), "--out", out, *flags).stderr
    return read_segments(out / "segments.csv"), summary


def read(name):
    return pd.read_csv(DATA / f"{name}.csv.gz", dtype=str)


def assert_same_totals(table, customer, time, order, amount, is_refund, as_of=None):
    lines = pd.DataFrame({"customer": customer, "time": time, "order": order, "amount": amount}).dropna()
    purchases = lines[~is_refund[lines.index]].groupby("customer")
    recency = ((as_of or lines.time.max()) - purchases.time.max()) / pd.Timedelta(days=1)
    monetary = lines.groupby("customer").amount.sum()
    np.testing.assert_allclose(table.monetary, monetary.reindex(table.index, fill_value=0), atol=0.006)
    np.testing.assert_array_equal(table.frequency, purchases.order.nunique().reindex(table.index, fill_value=0))
    np.testing.assert_allclose(table.recency_days[recency.index], recency, atol=0.001)


def test_online_retail(tmp_path):
    table, _ = segment("online-retail", tmp_path)
    first, second = read("online-retail/2009-2010"), read("online-retail/2010-2011")
    second.columns = first.columns
    rows = pd.concat([first[first.InvoiceDate < "2010-12-01"], second], ignore_index=True)
    customer, quantity = rows["Customer ID"].str.removesuffix(".0"), rows.Quantity.astype(int)
    assert len(table) == customer.nunique()
    amount = quantity * rows.Price.astype(float)
    assert_same_totals(table, customer, pd.to_datetime(rows.InvoiceDate), rows.Invoice, amount, quantity < 0)


def test_ta_feng(tmp_path):
    refusal = segue("segment", DATA / "ta-feng/transactions.csv.gz", "--out", tmp_path, check=False)
    assert refusal.returncode == 1
    assert '"AMOUNT" may be money or a quantity' in refusal.stderr
    table, _ = segment("ta-feng", tmp_path, "--map", "amount=SALES_PRICE")
    rows = read("ta-feng/transactions")
    day, amount = pd.to_datetime(rows.TRANSACTION_DT), rows.SALES_PRICE.astype(float)
    assert len(table) == rows.CUSTOMER_ID.nunique()
    assert_same_totals(table, rows.CUSTOMER_ID, day, day, amount, amount < 0)


def test_salon(tmp_path):
    table, summary = segment("salon", tmp_path, "--map", "customer_id=Code")
    assert "WALK_IN" in summary
    receipts, bookings, cancellations, no_shows = (
        read(f"salon/{name}") for name in ("receipts", "bookings", "cancellations", "no-shows")
    )
    assert set(table.index) == set(
        pd.concat([receipts.Client, bookings.Code, cancellations.Code, no_shows.Code]).dropna()
    )
    day, amount = pd.to_datetime(receipts.Date), receipts.Amount.astype(float)
    last_no_show = pd.to_datetime(no_shows.Date).max() + pd.Timedelta(days=1)
    as_of = max(day.max(), pd.to_datetime(cancellations["Cancel Date"]).max(), last_no_show)
    is_refund = (amount < 0) | (receipts.Quantity.astype(float) < 0)
    assert_same_totals(table, receipts.Client, day, receipts.Receipt, amount, is_refund, as_of)
    slots = pd.concat([bookings, no_shows, cancellations.rename(columns={"Booking Date": "Date"})])
    appointments = slots.groupby("Code").Date.nunique()
    np.testing.assert_array_equal(table.num_appointments[appointments.index], appointments)


def test_clinic(tmp_path):
    table, _ = segment("clinic", tmp_path)
    rows = read("clinic/appointments")
    absent = (rows["No-show"] == "Yes").groupby(rows.PatientId)
    assert table.index.tolist() == absent.size().index.tolist()
    np.testing.assert_array_equal(table.num_appointments, absent.size())
    np.testing.assert_allclose(table.no_show_rate, absent.mean(), atol=1e-4)
    assert table.segment_id.nunique() > 1
