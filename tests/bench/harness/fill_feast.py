"""Makes the current folder a Feast repository, and stores segments.csv in Redis. Runs in Feast's environment."""

import sys
from pathlib import Path

import pandas as pd
from feast import Entity, FeatureStore, FeatureView, Field, FileSource, ValueType
from feast.types import Int64

Path("feature_store.yaml").write_text(f"""
project: bench
provider: local
registry: {{path: registry.db, cache_ttl_seconds: 3600, cache_mode: thread}}
online_store: {{type: redis, connection_string: "127.0.0.1:{sys.argv[1]}"}}
entity_key_serialization_version: 3
""")
segments = pd.read_csv("segments.csv").assign(time=pd.Timestamp.now(tz="UTC"))
segments.to_parquet("segments.parquet")
customer = Entity(name="customer_id", value_type=ValueType.STRING)
source = FileSource(path="segments.parquet", timestamp_field="time")
view = FeatureView(name="segments", entities=[customer], schema=[Field(name="segment_id", dtype=Int64)], source=source)
store = FeatureStore(".")
store.apply([customer, view])
store.write_to_online_store("segments", segments)
