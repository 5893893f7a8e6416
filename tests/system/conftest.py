import contextlib
import dataclasses
import json
from pathlib import Path

import pandas as pd
import pytest
from google.protobuf.json_format import MessageToDict
from tools.datasets import event_file, needs_public_data
from tools.paths import DATA
from tools.recount import assert_matches, read_events, recount
from tools.services import Process, read_segments, segue


@dataclasses.dataclass
class History:
    """An event file, with what pandas and a backtest make of it."""

    path: Path
    events: pd.DataFrame
    backtest: Path

    def check_features(self, scorer):
        assert_matches(scorer.export(), recount(self.events))

    def check_equals_backtest(self, scorer):
        exported = scorer.export()
        assert_matches(exported, recount(self.events))
        pd.testing.assert_frame_equal(exported, read_segments(self.backtest / "segments.csv"))
        history = scorer.service("Operations").GetHistory(limit=1000)
        verdicts = pd.read_csv(self.backtest / "verdicts.csv")
        assert [verdict.sentence for verdict in history.verdicts] == list(verdicts.sentence)
        replayed = [json.loads(line) for line in (self.backtest / "models.jsonl").read_text().splitlines()]
        served = [MessageToDict(model, preserving_proto_field_name=True) for model in history.models]
        assert len(served) == len(replayed) > 0
        for ours, theirs in zip(served, replayed, strict=True):
            assert (ours["version"], ours["effective_at_ms"]) == (theirs["version"], theirs["effective_at_ms"])
            assert [(s["id"], s["name"], s["share"]) for s in ours["segments"]] == [
                (s["id"], s["name"], pytest.approx(s["share"])) for s in theirs["segments"]
            ]


def make_history(path, folder):
    segue("backtest", path, "--out", folder)
    return History(path, read_events(path), folder)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop.csv").write_text(
        segue("generate", "--customers", 2000, "--days", 400, "--scenario", "split").stdout
    )
    return make_history(folder / "shop.csv", folder)


SOURCES = [pytest.param("retail", marks=needs_public_data), *([] if DATA.is_dir() else ["generated"])]


@pytest.fixture(scope="session", params=SOURCES)
def history(request, shop, tmp_path_factory):
    if request.param == "generated":
        return shop
    return make_history(event_file("retail"), tmp_path_factory.mktemp("retail"))


@pytest.fixture
def three_services(kafka):
    """Starts a consumer, a manager and a scorer with the given settings."""
    with contextlib.ExitStack() as stack:
        yield lambda settings: [
            stack.enter_context(Process(role, kafka, settings)) for role in ("consumer", "manager", "scorer")
        ]
