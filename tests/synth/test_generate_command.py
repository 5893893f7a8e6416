"""`segue generate`, read back by pandas and by `segue segment`."""

import io

import pandas as pd
import pytest
from tools.services import segue


@pytest.mark.parametrize("business", ["shop", "salon"])
def test_both_formats_give_the_features_that_pandas_finds(business, tmp_path):
    results = []
    for extension in ("csv", "jsonl"):
        path = tmp_path / f"events.{extension}"
        path.write_text(
            segue("generate", "--business", business, "--customers", 300, "--days", 200, "--format", extension).stdout
        )
        segue("segment", path, "--out", tmp_path / extension)
        results.append(pd.read_csv(tmp_path / extension / "segments.csv", index_col="customer_id"))
    pd.testing.assert_frame_equal(*results)

    events, segments = pd.read_csv(tmp_path / "events.csv"), results[0]
    net = (events.amount * events.kind.map({"purchase": 1, "refund": -1})).groupby(events.customer_id).sum()
    orders = events.order_id.where(events.kind == "purchase").groupby(events.customer_id).nunique()
    assert len(segments) == 300
    assert segments.monetary.to_dict() == pytest.approx(net.to_dict())
    assert segments.frequency.to_dict() == orders.to_dict()


def test_groups_are_those_after_the_change():
    def groups(scenario):
        return set(pd.read_csv(io.StringIO(segue("generate", "--groups", "--scenario", scenario).stdout)).group)

    assert groups("new-group") - groups("steady") == {"wholesale"}
    assert groups("steady") - groups("merge") == {"bargain hunter"}


@pytest.mark.parametrize(
    "option, value", [("customers", 0), ("format", "xml"), ("change-day", 9999), ("change-day", 540)]
)
def test_a_bad_option_is_named_and_nothing_is_written(option, value):
    result = segue("generate", f"--{option}", value, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert option in result.stderr
