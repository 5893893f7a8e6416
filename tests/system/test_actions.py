"""Segment, decide, observe and learn, through real services."""

import json
import random
from collections import Counter
from contextlib import ExitStack
from functools import cache

import grpc
import pytest
from tools.api import messages
from tools.broker import Broker
from tools.services import Process, wait_for
from tools.topics import new_deployment, produce

DAY = 86_400_000
ACTIONS = ["none", "reminder", "voucher"]
CUSTOMERS = [f"c{number}" for number in range(900)]
service = cache(Process.service)


def report(scorer):
    return service(scorer, "Actions").GetActionReport().campaigns[0]


class Shop:
    """Every other day it asks about each customer. A day later some buy, most often after their segment's action."""

    def __init__(self, kafka, topic, scorers):
        self.kafka, self.topic, self.scorers = kafka, topic, scorers
        self.random = random.Random(1)
        self.now = 19_000 * DAY
        self.decisions = 0
        self.best = {}
        self.treated = Counter()

    def send(self, purchases, days):
        """Sends (customer, time, amount), and moves the clock on with one more customer's purchase."""
        self.now += days * DAY + 1000
        rows = [*purchases, ("passer-by", self.now, 1)]
        events = [dict(zip(("customer_id", "time", "amount"), row, strict=True)) for row in rows]
        produce(self.kafka, self.topic, [(None, json.dumps(event)) for event in events])
        for scorer in self.scorers:
            status = service(scorer, "Operations").GetStatus
            wait_for(lambda status=status: status().as_of.ToMilliseconds() == self.now, "the events")

    def decide(self):
        """Both scorers are asked about everyone at once, and must agree."""
        stubs = messages("actions")
        request = stubs.BatchDecideRequest(requests=[{"customer_id": customer} for customer in CUSTOMERS])

        def ask():
            method = "/segue.v1.Actions/BatchDecide"
            calls = [s.channel.unary_unary(method).future(request.SerializeToString()) for s in self.scorers]
            answers = [stubs.BatchDecideResponse.FromString(call.result()).decisions for call in calls]
            return all(answer.decision_id for each in answers for answer in each) and answers

        first, second = wait_for(ask, "decisions")
        assert [(a.decision_id, a.action) for a in first] == [(a.decision_id, a.action) for a in second]
        self.decisions += len(first)
        return first

    def play(self, rounds, meanwhile=lambda: None):
        for _ in range(rounds):
            answers = self.decide()
            meanwhile()
            self.treated = Counter(answer.segment_id for answer in answers if not answer.holdout)
            chances = [0.6 if answer.action == self.best[answer.segment_id] else 0.15 for answer in answers]
            buyers = [who for who, chance in zip(CUSTOMERS, chances, strict=True) if self.random.random() < chance]
            self.send([(buyer, self.now + DAY, 1) for buyer in buyers], days=2)
            for scorer in self.scorers:
                wait_for(lambda scorer=scorer: report(scorer).closed == self.decisions, "reward windows to close")

    def has_found_the_best(self):
        busy = {segment: self.best[segment] for segment, count in self.treated.items() if count >= 50}
        assert len(busy) >= 3
        given = [
            {row.segment_id: e.action for row in report(scorer).table for e in row.entries if e.probability > 0.8}
            for scorer in self.scorers
        ]
        return all(busy.items() <= each.items() for each in given)

    def play_until_found(self, most_rounds):
        for _ in range(most_rounds):
            self.play(1)
            if self.has_found_the_best():
                return
        pytest.fail(f"planted {self.best}, but learned {report(self.scorers[0]).table}")


def test_planted_actions_are_found_and_found_again_through_a_swap_and_a_crash(kafka):
    settings = new_deployment(kafka) | {
        "window": "10d",
        "clock.lateness": "0",
        "clock.idle_after": "200ms",
        "model.algorithm": "minibatch-kmeans",
        "model.k": 3,
        "gate.policy": "static",
        "actions.clock": "events",
        "campaigns.visits": "{actions: [reminder, voucher], reward: visit, cooldown: 2d, reward_window: 2d, "
        "exploration: 0.05}",
    }
    with ExitStack() as stack:
        roles = ("consumer", "manager", "scorer", "scorer")
        _, manager, *scorers = (stack.enter_context(Process(role, kafka, settings)) for role in roles)
        shop = Shop(kafka, settings["input.topics"], scorers)
        operations = scorers[0].service("Operations")

        def model():
            return operations.GetHistory().models[-1]

        shop.send([(who, shop.now, 100 ** (1 + i % 3)) for i, who in enumerate(CUSTOMERS)], days=11)
        wait_for(lambda: all(scorer.status().model_version for scorer in scorers), "the first model")
        shop.best = {segment.id: ACTIONS[segment.id % 3] for segment in model().segments}
        shop.play_until_found(most_rounds=5)

        # With decisions pending, a model with one more segment takes over and both scorers are killed.
        def swap_and_crash():
            before = model().version
            manager.stop()
            manager.settings["model.k"] = 4
            manager.start()
            operations.Control(command={"id": "swap", "refit": {}})
            wait_for(lambda: model().version > before, "the new model")
            for scorer in scorers:
                scorer.kill()
                scorer.start()

        shop.play(1, swap_and_crash)
        born = [segment for segment in model().segments if segment.id not in shop.best]
        learned = {row.segment_id: row.best_action for row in report(scorers[1]).table}
        assert born
        for segment in born:
            origins = {shop.best[origin.segment_id] for origin in segment.origins if origin.share >= 0.2}
            assert learned[segment.id] in origins
        shop.best = {segment.id: ACTIONS[(segment.id + 1) % 3] for segment in model().segments}
        shop.play(1)
        shop.play_until_found(most_rounds=15)

        final = report(scorers[0])
        assert (final.decisions, final.left_out) == (shop.decisions, 0)
        assert final.lift.outcome.low > 0
        assert scorers[1].metrics()['segue_campaign_inequality{campaign="visits"}'] > 0.1


def test_the_commands_with_no_settings_on_the_embedded_log():
    with Process() as up:
        preview = json.loads(up.run("decide", "ann", "--preview", "--exclude", "deposit").stdout)
        assert preview["decision_id"] is None
        assert preview["eligible_actions"] == ["none", "reminder", "voucher", "upgrade"]
        first = json.loads(up.run("decide", "ann").stdout)
        assert (first["probability"], first["holdout"], first["reason"]) == (pytest.approx(0.2), False, "decided")
        assert up.run("reward", first["decision_id"], "--outcome", 20).stdout == "Recorded.\n"
        up.kill()
        up.start()
        assert json.loads(up.run("decide", "ann").stdout)["decision_id"] == first["decision_id"]
        assert "already" in up.run("reward", first["decision_id"]).stdout
        assert "made-up costs" in up.run("actions").stdout
        assert "example" in up.run("decide", "ann", "--campaign", "winback", check=False).stderr

        events = [{"customer_id": "ann", "kind": kind, "time": {"seconds": 10**9}} for kind in ("purchase", "erase")]
        up.service("Ingestion").Ingest(events=events, wait=True)
        wait_for(lambda: up.metrics()["segue_decisions_open"] == 0, "the erasure")
        assert json.loads(up.run("decide", "ann").stdout)["reason"] == "erased"


def test_live_reward_windows_close_by_the_wall_clock():
    with Process(settings={"campaigns.c": "{actions: [a], reward: explicit, reward_window: 3s, holdout: 0}"}) as up:
        actions = up.service("Actions")
        answers = actions.BatchDecide(requests=[{"customer_id": who} for who in CUSTOMERS[:60]]).decisions
        for answer in answers:
            if answer.action == "a":
                actions.Reward(decision_id=answer.decision_id, outcome=1)
        wait_for(lambda: report(up).closed == 60, "the windows to close")
        assert report(up).table[0].best_action == "a"
        assert "always a" in up.run("actions").stdout


def test_with_the_broker_down_decide_does_nothing_and_then_recovers():
    reasons = messages("actions").DecideResponse
    with Broker() as broker, Process("up", broker.address, new_deployment(broker.address)) as up:
        actions = up.service("Actions")
        standing = wait_for(lambda: actions.Decide(customer_id="ann").decision_id)
        broker.kill()
        answer = actions.Decide(customer_id="bob")
        assert (answer.reason, answer.action, answer.decision_id) == (reasons.REASON_UNAVAILABLE, "none", "")
        assert actions.Decide(customer_id="ann").decision_id == standing
        with pytest.raises(grpc.RpcError, match="send it again"):
            actions.Reward(decision_id=standing, outcome=1)
        broker.start()
        wait_for(lambda: actions.Decide(customer_id="cy").decision_id, "decisions to resume")
