import json
import re
import socket
import urllib.request

from tools.demo import ANY_PORTS, Demo
from tools.services import segue


def test_it_shows_a_drift_and_both_kinds_of_verdict(demo):
    change = re.search(r"from (\d{4}-\d\d-\d\d)", demo.output())[1]
    verdicts = [text for date, text in re.findall(r"(?m)^(\d{4}-\d\d-\d\d)  (.*)$", demo.output()) if date > change]
    assert any("DRIFT" in verdict for verdict in verdicts[:3])
    assert any("ACCEPTED" in verdict for verdict in verdicts[:3])
    assert any("rejected" in verdict for verdict in verdicts)


def test_the_bandit_learns(demo):
    with urllib.request.urlopen(f"{demo.url}api/overview") as response:
        (campaign,) = json.load(response)["actions"]["campaigns"]
    assert campaign["lift"]["reward"]["low"] > 0
    assert campaign["history"][-1]["shares"][0] < campaign["history"][0]["shares"][0] / 2
    assert len({row["best_action"] for row in campaign["table"]} - {"none"}) > 1


def test_the_commands_that_it_suggests_work(demo):
    suggestions = re.findall(r"segue (\w+ \w+ --to \S+)", demo.output())
    answers = [json.loads(segue(*suggestion.split()).stdout) for suggestion in suggestions]
    assert answers[0]["segment_name"] in demo.output()
    assert answers[1]["decision_id"]


def test_it_cleans_up_when_interrupted_midway_and_ignores_the_environment():
    with Demo(*ANY_PORTS, environment={"SEGUE_WINDOW": "not a duration"}) as demo:
        demo.printed("ACCEPTED")
        assert any(demo.temporary.iterdir())
        assert demo.interrupt() == 0
        assert not any(demo.temporary.iterdir())


def test_it_takes_other_ports_when_its_own_are_in_use():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        taken = f"127.0.0.1:{listener.getsockname()[1]}"
        with Demo("--grpc", taken, "--http", taken) as demo:
            assert taken not in demo.url
            demo.printed("ACCEPTED")
