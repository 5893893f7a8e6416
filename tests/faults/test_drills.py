"""Each fault once, with short timeouts. `./run study faults` repeats them under the defaults, and times them."""

from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient
from tools.broker import Broker
from tools.drills import Drill
from tools.services import Process, wait_for
from tools.topics import new_deployment, produce


def test_nothing_is_lost_or_doubled():
    with Broker() as broker, Drill(broker, 1000, {"kafka.session_timeout": "2s"}) as drill:
        drill.kill_consumer()
        drill.scale_consumers(3)
        drill.freeze_consumer()
        drill.kill_manager()
        drill.freeze_manager()
        drill.kill_scorer()
        drill.add_partitions()
        drill.restart_broker()
        drill.recount()


def test_records_that_expire_unread_raise_an_alarm_and_are_not_skipped(kafka):
    settings = new_deployment(kafka)
    topic = settings["input.topics"]
    sale = (None, '{"customer_id": "a", "time": "2020-01-01T00:00:00Z", "amount": 1}')
    with Process("scorer", kafka, settings) as scorer, Process("consumer", kafka, settings) as consumer:
        produce(kafka, topic, [sale])
        wait_for(lambda: scorer.status().applied == 1)
        consumer.stop()
        produce(kafka, topic, [sale] * 3)
        admin = AdminClient({"bootstrap.servers": kafka})
        for deletion in admin.delete_records([TopicPartition(topic, 0, 3)]).values():
            deletion.result()

        consumer.start(wait=False)
        wait_for(lambda: "removed before they were read" in consumer.log(), "the error")
        wait_for(lambda: consumer.metrics()['segue_stage_data_lost{stage="route"}'] == 1, "the alarm")
        assert not consumer.ready()
        assert scorer.status().applied == 1
