"""The Explain RPC and `segue explain` on a running server, under the default algorithm and under Hybrid-RL."""

import json

import grpc
import numpy as np
import pandas as pd
import pytest
from tools.api import messages
from tools.services import Process

HABITS = {"often": (5, 200), "small": (2, 12), "rarely": (0.3, 60)}  # orders a month, and their size
EACH = 150


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    rng, rows = np.random.default_rng(0), []
    for habit, (rate, size) in HABITS.items():
        for number in range(EACH):
            days = [rng.uniform(0, 20), *rng.uniform(0, 130, rng.poisson(rate * 130 / 30))]
            rows += [(f"{habit}-{number}", day, round(size * rng.lognormal(0, 0.2), 2)) for day in days]
    table = pd.DataFrame(rows, columns=["customer_id", "time", "amount"]).sort_values("time")
    table["time"] = pd.Timestamp("2024-01-18") + pd.to_timedelta(table.time, unit="D")
    path = tmp_path_factory.mktemp("explain") / "orders.csv"
    table.to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
    return path


@pytest.fixture(scope="module", params=["auto", "hybrid-rl"])
def server(request, orders):
    with Process(settings={"window": "30d", "model.algorithm": request.param}) as process:
        process.publish(orders)
        yield process


def test_explains_the_segment_that_is_served(server):
    explain, served = server.service("Explain"), server.export()
    answers = [explain.Explain(customer_id=customer) for customer in served.index]
    assert [answer.segment.segment_id for answer in answers] == list(served.segment_id)
    assert np.mean([answer.segment.meets_rule for answer in answers]) > 0.75
    assert np.mean([answer.runner_up.meets_rule for answer in answers]) < 0.25
    assert np.mean([len(answer.reasons) > 0 for answer in answers]) > 0.95
    for answer, customer in zip(answers, served.to_dict("records"), strict=True):
        assert answer.runner_up.segment_id not in (0, answer.segment.segment_id)
        assert 0 <= answer.margin <= 1
        assert answer.segment.segment_name in answer.sentence and answer.runner_up.segment_name in answer.sentence
        assert sum(reason.weight for reason in answer.reasons) < 1.001
        for reason in answer.reasons:
            # A segment ages by the hour, and an export's features by the millisecond.
            assert reason.value == pytest.approx(customer[reason.feature], abs=0.05) or "0d" in reason.feature
            assert reason.value != reason.runner_up_typical
        for match in answer.segment.conditions:
            assert match.met == ((np.float32(match.value) > match.condition.threshold) == match.condition.above)


def test_the_best_customers_stand_apart_and_answers_survive_a_restart(server):
    served = server.export()
    best = pd.crosstab(served.segment_id, served.index.str.startswith("often"))
    assert best.max(axis=1).sum() > 0.95 * len(served)
    before = server.service("Explain").Explain(customer_id="often-1")
    server.stop()
    server.start()
    after = server.service("Explain").Explain(customer_id="often-1")
    assert (after.sentence, after.margin) == (before.sentence, before.margin)


def test_command(server):
    answer = json.loads(server.run("explain", "small-3", "--json").stdout)
    assert answer["segment"]["segment_id"] == server.get("small-3")["segment_id"]
    text = server.run("explain", "small-3").stdout
    assert text.startswith(answer["sentence"]) and answer["runner_up"]["rule"] in text
    unknown = server.run("explain", "nobody", check=False)
    assert unknown.returncode == 1 and "unknown customer nobody" in unknown.stderr


def test_customers_without_a_segment(server):
    explain = server.service("Explain")
    answer = explain.Explain(customer_id="nobody")
    assert answer.standing == messages("scoring").STANDING_UNKNOWN_CUSTOMER and not answer.HasField("segment")
    with pytest.raises(grpc.RpcError) as error:
        explain.Explain(customer_id="")
    assert error.value.code() == grpc.StatusCode.INVALID_ARGUMENT
