"""Awkward files, through `segue segment`."""

import gzip
import json

import numpy as np
import pytest
from tools.services import Process, read_segments, segue

HEADER = "customer_id,time,kind,order_id,quantity,unit_price,amount\n"
RFM = ["recency_days", "frequency", "monetary"]


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="events.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_file


@pytest.fixture
def segment(tmp_path):
    def run(*arguments, **options):
        result = segue("segment", *arguments, "--out", tmp_path / "out", **options)
        table = read_segments(tmp_path / "out/segments.csv")
        table.attrs["summary"] = result.stderr
        return table

    return run


@pytest.fixture
def refusal(tmp_path):
    def run(*arguments):
        result = segue("segment", *arguments, "--out", tmp_path / "refused", check=False)
        assert result.returncode == 1
        assert not (tmp_path / "refused/segments.csv").exists()
        return result.stderr

    return run


def test_orders_and_refunds(write, segment):
    rows = "lines,2024-01-01T10:00Z,,1,,,5\n" * 3 + "lines,2024-01-01T12:00Z,,2,,,5\n"
    for name, refund in [("kind", "refund,,,,100"), ("amount", ",,,,-100"), ("quantity", ",,-1,100,")]:
        rows += f"{name},2024-01-01,,,,,100\n{name},2024-01-05,{refund}\n"
    rows += "late,2023-06-01,,,,,10\nlate,2024-01-11,refund,,,,10\nnever,2024-01-11,refund,,,,10\n"
    table = segment(write(HEADER + rows))
    assert table.loc["lines", ["frequency", "monetary"]].tolist() == [2, 20]
    assert table.loc[["kind", "amount", "quantity"], RFM].to_numpy().tolist() == [[10, 1, 0]] * 3
    assert table.loc["never", "monetary"] == -10
    assert np.isfinite(table.drop(columns="segment_id").select_dtypes("number").to_numpy(float)).all()


def test_ids(write, segment):
    numbers = [{"customer_id": i, "time": "2024-01-01"} for i in ["007", "7", 9007199254740992, 9007199254740993]]
    table = segment(
        write("".join(json.dumps(row) + "\n" for row in numbers), "a.jsonl"),
        write("CustomerID,Date\n17850.0,2024-01-01\n2.98725E+13,2024-01-01\n,2024-01-01\n,2024-01-02\n", "b.csv"),
        write("Customer ID,Date\n17850,2024-01-02\n", "c.csv"),
    )
    assert table.frequency.to_dict() == {"007": 1, "7": 1, "9007199254740992": 1, "9007199254740993": 1, "17850": 2}
    assert "lost digits in a spreadsheet" in table.attrs["summary"]
    assert "skipped 2 as no_customer" in table.attrs["summary"]


def test_currencies_are_converted_or_refused(write, segment, refusal):
    path = write('customer_id,time,amount,currency\na,2024-01-01,10,EUR\na,2024-01-02,"1,000",JPY\n')
    assert "JPY" in refusal(path)
    assert segment(path, settings={"input.currency": "EUR", "input.rates.JPY": 0.006}).monetary["a"] == 16


def test_publishing_counts_nothing_twice_and_never_adds_currencies(write):
    header = "customer_id,time,order_id,amount,currency\n"
    first = write(header + "a,2024-01-01,1,1,EUR\n" + "a,2024-01-02,2,10,EUR\n" * 2, "first.csv")
    second = write(header + "a,2024-01-02,2,10,EUR\n" * 2 + "a,2024-01-03,3,100,EUR\n", "second.csv")
    yen = write(header + "a,2024-01-04,4,1000,JPY\n", "yen.csv")
    with Process() as up:
        assert "Would publish 3 events" in up.run("publish", first, "--dry-run").stdout
        assert up.export().empty
        for path in (first, first, second):
            up.publish(path)
        assert "JPY" in up.run("publish", yen, "--wait", check=False).stderr
        assert up.export().loc["a", ["frequency", "monetary"]].tolist() == [3, 121]


def test_a_refund_counts_from_its_own_time(write, tmp_path):
    rows = "".join(
        f"{name}{i},2024-01-30,,{i},,,{amount}\n" for i in range(30) for name, amount in [("b", 900), ("s", 5)]
    )
    rows += "refunded,2024-01-30,,x,,,900\nrefunded,2024-02-02,refund,x,,,895\nlast,2024-02-06,,y,,,5\n"
    segue("backtest", write(HEADER + rows), "--out", tmp_path, settings={"window": "1d"})
    table = read_segments(tmp_path / "assignments.csv")
    on_the_first = table[table.as_of.str.startswith("2024-02-01")].segment_id
    assert on_the_first["refunded"] == on_the_first["b0"] != on_the_first["s0"]


def test_a_placeholder_is_pointed_out_and_can_be_left_out(write, segment):
    path = write("Client,Date,Amount\nana,2024-01-01,5\nWALK_IN,2024-01-01,50\nWALK_IN,2024-01-02,50\n")
    assert "input.ignore_customers=WALK_IN" in segment(path).attrs["summary"]
    assert segment(path, settings={"input.ignore_customers": "WALK_IN"}).index.tolist() == ["ana"]


def test_equal_customers_get_equal_labels(write, segment):
    table = segment(write(HEADER + "".join(f"c{min(i, 9)},2024-01-01,,{i},,,10\n" for i in range(11))))
    assert table.frequency.tolist() == [1] * 9 + [2]
    assert table.segment_id.notna().all()
    assert table.segment_id[:9].nunique() == table.segment_name[:9].nunique() == 1


def test_appointments(write, segment):
    rows = """customer_id,time,kind,order_id,scheduled_at,amount
        moved,2024-01-01,booked,1,2024-01-10 10:00,
        moved,2024-01-05,rescheduled,1,2024-01-12 10:00,
        moved,2024-01-12 11:00,attended,1,2024-01-12 10:00,
        came,2024-01-01,booking,,2024-01-10 10:00,
        came,2024-01-08,cancellation,,2024-01-10,
        came,2024-01-10,purchase,,,40
        unbooked,2024-01-08,cancellation,,2024-01-10,
        silent,2024-01-01,booking,,2024-01-03 10:00,
        silent,2024-01-09,no_show,,2024-01-09,
    """
    table = segment(write(rows))[["num_appointments", "cancel_rate", "no_show_rate"]]
    assert table.T.to_dict("list") == {
        "moved": [1, 0, 0],
        "came": [1, 0, 0],
        "unbooked": [1, 1, 0],
        "silent": [2, 0, 1],
    }


def test_one_row_holds_a_booking_and_its_outcome(write, segment):
    table = segment(write("PatientId,ScheduledDay,AppointmentDay,No-show\n1,2016-04-27,2016-04-29,Yes\n"))
    assert table.loc["1", ["num_appointments", "no_show_rate", "avg_lead_days"]].tolist() == [1, 1, 2]
    assert table.tenure_days["1"] == pytest.approx(3, abs=0.01)


def test_later_slots_do_not_move_the_as_of_time(write, segment):
    receipts = write("Client,Date,Amount\na,2018-07-21,5\nb,2018-07-31,5\n", "receipts.csv")
    bookings = write("Client,Date,Time\na,02/15/2019,11:00:00 AM\n", "bookings.csv")
    assert segment(receipts, bookings).recency_days.tolist() == [10, 0]
    with Process() as up:
        up.publish(receipts)
        up.publish(bookings)
        assert up.export().recency_days.tolist() == [10, 0]


def table_of(
    dates=("2019-04-30", "2019-05-01"), amounts=("1234.5", "-12"), separator=",", header="customer_id,time,amount"
):
    rows = [header.split(","), ["a", dates[0], amounts[0]], ["a", dates[1], amounts[1]], ["b", dates[1], "3"]]
    return "".join(separator.join(row) + "\n" for row in rows)


CLEAN = table_of()
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": table_of(amounts=("1.234,50 €", "-12,00"), separator=";"),
    "tabs": table_of(separator="\t"),
    "title and blank rows": "Sales report\n\n" + CLEAN.replace("\n", "\n\n"),
    "header case": table_of(header=" CUSTOMER ID, Time ,Amount"),
    "common headers": table_of(header="Client,InvoiceDate,UnitPrice"),
    "quoted newlines": CLEAN.replace("\n", ',"two\nlines"\n'),
    "unused Windows-1252": CLEAN.replace("\n", ",café\n").encode("cp1252"),
    "JSON Lines": "".join(
        json.dumps(dict(zip(["customer_id", "time", "amount"], line.split(","), strict=True))) + "\n"
        for line in CLEAN.splitlines()[1:]
    ),
    "accountant's amounts": table_of(amounts=('"$1,234.50"', "(12.00)")),
    "zones": table_of(dates=("2019-04-30T02:00:00+02:00", "2019-05-01T00:00:00Z")),
    "compact dates": table_of(dates=("20190430", "20190501")),
    "month names": table_of(dates=("30 Apr 2019", "1 May 2019")),
    "month first": table_of(dates=("4/30/2019 3:50 PM", "5/1/2019 3:50 PM")),
    "day first": table_of(dates=("30/04/19", "01/05/19")),
    "epoch seconds": table_of(dates=("1556582400", "1556668800")),
    "epoch milliseconds": table_of(dates=("1556582400000", "1556668800000")),
    "newest first": "\n".join(CLEAN.splitlines()[:1] + CLEAN.splitlines()[:0:-1]),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_reads_like_the_clean_file(name, write, segment):
    table = segment(write(SAME_AS_CLEAN[name]))
    assert table[RFM].T.to_dict("list") == {"a": [1, 1, 1222.5], "b": [0, 1, 3]}
    assert "customer_id      <- " in table.attrs["summary"]


def test_reads_standard_input(segment):
    assert segment("-", input=CLEAN).monetary.tolist() == [1222.5, 3]


@pytest.mark.parametrize(
    ("content", "message", "way_out"),
    [
        (table_of(dates=("01/05/19", "02/05/19")), "--date-order", ["--date-order", "dmy"]),
        (table_of(amounts=("1.234", "12"), separator=";"), "--decimal-mark", ["--decimal-mark", "comma"]),
        ("CustomerID,Client,Date\n1,2,2019-04-30\n", '"CustomerID", "Client"', ["--map", "customer_id=Client"]),
        (CLEAN.replace("b,", "Zoë,").encode("cp1252"), "--encoding", ["--encoding", "windows-1252"]),
        (CLEAN.encode("utf-16"), "--encoding", ["--encoding", "utf-16"]),
        (b"PK\x03\x04\x14\0", "save the sheet as CSV", None),
        (b"PAR1\x15\x04", "Parquet", None),
        (table_of(dates=("2019-04-30", "soon")), "2 of 3 rows are unusable", None),
    ],
)
def test_a_refusal_names_the_way_out(content, message, way_out, write, segment, refusal, tmp_path):
    path = write(content)
    assert message in refusal(path)
    if way_out:
        table = segment(path, *way_out, "--save-mapping", tmp_path / "saved.yaml")
        for flag in ("--mapping", "--config"):
            assert segment(write(content, "next-month.csv"), flag, tmp_path / "saved.yaml").equals(table)


def test_users_text_stays_text(write, segment, tmp_path):
    table = segment(
        write("customer_id,time,category\n=1+1,2024-01-01,<script>x()</script>\n<script>y(),2024-01-01,a\n")
    )
    assert table.index.tolist() == ["'=1+1", "<script>y()"]
    report = (tmp_path / "out/report.html").read_text()
    assert "<script>x()" not in report
    assert "<script>y()" not in report
    assert segment(write("customer_id,time\n=1+1,2024-01-01\n'=1+1,2024-01-02\n")).frequency.tolist() == [2]
