"""Asks for a customer's segment, and for an action. usage: client.py HOST:PORT CUSTOMER"""

import os
import sys

import grpc
from segue.v1 import actions_pb2, actions_pb2_grpc, scoring_pb2, scoring_pb2_grpc

address, customer = sys.argv[1:]
token = os.environ.get("SEGUE_TOKEN")
options = {"timeout": 10, "metadata": [("authorization", f"Bearer {token}")] if token else []}

# Beyond this machine, use grpc.secure_channel.
with grpc.insecure_channel(address) as channel:
    scoring = scoring_pb2_grpc.ScoringStub(channel)
    answer = scoring.GetSegment(scoring_pb2.GetSegmentRequest(customer_id=customer), **options)
    segmented = answer.standing == scoring_pb2.STANDING_SEGMENTED
    print("segment:", answer.segment_name if segmented else scoring_pb2.Standing.Name(answer.standing))

    actions = actions_pb2_grpc.ActionsStub(channel)
    decision = actions.Decide(actions_pb2.DecideRequest(customer_id=customer), **options)
    print("action:", decision.action)
