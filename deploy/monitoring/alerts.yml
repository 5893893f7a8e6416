# Each alert has an entry under its name in docs/monitoring.md. Every scorer reports the whole pipeline's state, so
# rules about that state merge the instances.
groups:
  - name: segue
    rules:
      - alert: SegueDown
        expr: up{job=~".*segue.*"} == 0 or segue_ready == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is unreachable or not ready."
          runbook: docs/monitoring.md#seguedown
      - alert: SegueStageFailing
        expr: segue_stage_failing == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stage }} stage keeps failing on {{ $labels.instance }}."
          runbook: docs/monitoring.md#seguestagefailing
      - alert: SegueDataLost
        expr: segue_stage_data_lost == 1
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stage }} stage has stopped at records that are gone or damaged."
          runbook: docs/monitoring.md#seguedatalost
      - alert: SegueInputLag
        expr: min without (instance, pod) (segue_input_lag_records) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} records of {{ $labels.topic }} are waiting to be read."
          runbook: docs/monitoring.md#segueinputlag
      - alert: SegueClockStalled
        expr: |
          max without (instance, pod) (changes(segue_clock_timestamp_seconds[30m])) == 0
          and max without (instance, pod) (segue_feed_live offset 30m) == 1
          and max without (instance, pod) (segue_feed_dead) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock of a live feed has not moved for half an hour, so no window can close."
          runbook: docs/monitoring.md#segueclockstalled
      - alert: SegueDeadFeed
        expr: max without (instance, pod) (segue_feed_dead) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The live feed is silent far beyond its habit, and the clock is held."
          runbook: docs/monitoring.md#seguedeadfeed
      - alert: SegueStaleScorer
        expr: segue_scorer_staleness_seconds > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answers from data that is {{ $value | humanizeDuration }} old."
          runbook: docs/monitoring.md#seguestalescorer
      - alert: SegueManagerBehind
        expr: min without (instance, pod) (segue_manager_behind) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Closed windows or commands are waiting for the manager."
          runbook: docs/monitoring.md#seguemanagerbehind
      - alert: SegueBadModel
        expr: segue_bad_records_total > 0 unless segue_bad_records_total == segue_bad_records_total offset 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} passed over a record of the models topic."
          runbook: docs/monitoring.md#seguebadmodel
      - alert: SegueRejects
        expr: |
          max without (instance, pod, result) (rate(segue_events_total{result="rejected"}[15m]))
          / sum without (result) (max without (instance, pod) (rate(segue_events_total[15m]))) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the input is being rejected."
          runbook: docs/monitoring.md#seguerejects
      - alert: SegueDrift
        expr: max without (instance, pod) (segue_drift_alarm) == 1
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "Customers' behaviour shifted in the last window."
          runbook: docs/monitoring.md#seguedrift
      - alert: SegueCollapsedSegment
        expr: |
          max without (instance, pod, name) (segue_segment_share) < 0.005
          or max without (instance, pod, name) (segue_segment_share) > 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Segment {{ $labels.segment_id }} holds {{ $value | humanizePercentage }} of the customers."
          runbook: docs/monitoring.md#seguecollapsedsegment
      - alert: SegueFairnessShift
        expr: |
          max without (instance, pod) (segue_action_gini_change) > 0.15
          and max without (instance, pod) (segue_action_share) > 0.05
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "The spread of {{ $labels.action }} over segments has shifted in {{ $labels.campaign }}."
          runbook: docs/monitoring.md#seguefairnessshift
      - alert: SegueSlowCalls
        expr: |
          histogram_quantile(0.99, sum without (instance, pod) (
            rate(segue_rpc_duration_seconds_bucket{method=~"GetSegment|Decide"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in a hundred {{ $labels.method }} calls takes over {{ $value | humanizeDuration }}."
          runbook: docs/monitoring.md#segueslowcalls
      - alert: SegueDecisionsUnavailable
        expr: sum without (instance, pod, reason) (rate(segue_decide_answers_total{reason="unavailable"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Decide cannot record decisions, and answers do-nothing."
          runbook: docs/monitoring.md#seguedecisionsunavailable
