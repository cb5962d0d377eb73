# Prometheus loads this file as it is. The chart narrows each `group=~".+"` to its own release.
groups:
  - name: firstcopy
    rules:
      # 1 or 0 for each shard seen in the last day, also when none of its replicas answers now.
      - record: shard:firstcopy_owner:max
        expr: |
          max by (namespace, group, shard) (firstcopy_role{group=~".+", role="owner"})
          or 0 * max by (namespace, group, shard) (last_over_time(firstcopy_info{group=~".+"}[1d]))

      # An average, so that a replica that takes over only to crash again does not silence it.
      - alert: FirstcopyNoOwner
        expr: avg_over_time(shard:firstcopy_owner:max{group=~".+"}[2m]) < 0.6
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: No replica is working on the input.
          description: >-
            Shard {{ $labels.shard }} of {{ $labels.group }} has no lasting owner,
            so nothing reaches its outputs.
          runbook_url: docs/runbook.md#firstcopynoowner

      - alert: FirstcopyShardMissing
        expr: |
          max by (namespace, group) (last_over_time(firstcopy_shards{group=~".+"}[1d]))
          > count by (namespace, group) (shard:firstcopy_owner:max{group=~".+"})
          or absent(shard:firstcopy_owner:max{group=~".+"})
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: A shard has never reported, or not for a day.
          description: >-
            Prometheus knows of no replica for at least one shard of {{ or $labels.group "firstcopy" }}.
          runbook_url: docs/runbook.md#firstcopyshardmissing

      # Three signs: lag without progress; an owner too stuck to measure its lag; and commits that
      # keep failing, each of which ends the owner's term before Prometheus may have seen the lag.
      - alert: FirstcopyStalled
        expr: |
          max by (namespace, group, shard) (
            max_over_time(firstcopy_input_lag_records{group=~".+"}[5m])
          ) > 0
          unless sum by (namespace, group, shard) (
            rate(firstcopy_events_total{group=~".+"}[5m])
            or rate(firstcopy_input_skipped_records_total{group=~".+"}[5m])
          ) > 0
          unless on (namespace, group, shard) (
            firstcopy_input_lag_records{group=~".+"} == 0
            and ignoring (role) firstcopy_role{group=~".+", role="owner"} == 1
          )
          or max by (namespace, group, shard) (
            time() - firstcopy_input_checked_timestamp_seconds{group=~".+"} > 300
            and ignoring (role) firstcopy_role{group=~".+", role="owner"} == 1
          )
          or (
            sum by (namespace, group, shard) (
              increase(firstcopy_transactions_total{group=~".+", result!="committed"}[5m])
            ) > 1.5
            and sum by (namespace, group, shard) (
              increase(firstcopy_transactions_total{group=~".+", result!="committed"}[5m] offset 5m)
            ) > 1.5
            unless sum by (namespace, group, shard) (
              increase(firstcopy_transactions_total{group=~".+", result="committed"}[5m])
            ) > 0
          )
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The owner makes no progress.
          description: >-
            For over 5 minutes, shard {{ $labels.shard }} of {{ $labels.group }} has had an owner
            but has committed nothing.
          runbook_url: docs/runbook.md#firstcopystalled

      # A handover is over in seconds, and a standby may hide it. One or two come with any outage.
      - alert: FirstcopyOwnersYielding
        expr: |
          sum by (namespace, group, shard) (increase(firstcopy_stalls_total{group=~".+"}[15m])) > 2.5
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Owners keep giving up.
          description: >-
            In 15 minutes, replicas of shard {{ $labels.shard }} of {{ $labels.group }} were elected
            but made no progress about {{ $value | humanize }} times. Their logs say why, after "stalled".
          runbook_url: docs/runbook.md#firstcopyownersyielding

      # A backlog that shrinks is a backfill or a recovery, and needs nobody.
      - alert: FirstcopyFallingBehind
        expr: |
          max by (namespace, group, shard) (
            firstcopy_input_lag_seconds{group=~".+"} > 300
            and deriv(firstcopy_input_lag_records{group=~".+"}[10m]) >= 0
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The backlog is old and not shrinking.
          description: >-
            Events wait {{ $value | humanizeDuration }} for shard {{ $labels.shard }}
            of {{ $labels.group }}.
          runbook_url: docs/runbook.md#firstcopyfallingbehind

      - alert: FirstcopyNoWarmStandby
        expr: |
          max by (namespace, group, shard) (firstcopy_role{group=~".+", role="owner"}) == 1
          unless on (namespace, group, shard) (
            firstcopy_role{group=~".+", role="standby"} == 1
            and ignoring (role) firstcopy_changelog_lag_records{group=~".+"} < 1000
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No replica is ready to take over.
          description: >-
            If the owner of shard {{ $labels.shard }} of {{ $labels.group }} fails,
            work stops until a replica has caught up.
          runbook_url: docs/runbook.md#firstcopynowarmstandby

      # Here and below, the `unless` covers a counter that had risen before its first scrape.
      - alert: FirstcopyInputLost
        expr: |
          sum by (namespace, group, shard) (
            (
              firstcopy_input_lost_records_total{group=~".+"}
              unless last_over_time(firstcopy_input_lost_records_total{group=~".+"}[1d] offset 1h)
            )
            or increase(firstcopy_input_lost_records_total{group=~".+"}[1h])
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: Input was deleted before it was read.
          description: >-
            Retention deleted about {{ $value | humanize }} records that shard {{ $labels.shard }}
            of {{ $labels.group }} had not read. They are in no output.
          runbook_url: docs/runbook.md#firstcopyinputlost

      - alert: FirstcopyDeadLetters
        expr: |
          sum by (namespace, group) (
            (
              firstcopy_events_total{group=~".+", outcome="dead_letter"}
              unless last_over_time(firstcopy_events_total{group=~".+"}[1d] offset 30m)
            )
            or increase(firstcopy_events_total{group=~".+", outcome="dead_letter"}[30m])
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: Records are going to the dead-letter topic.
          description: >-
            In 30 minutes, about {{ $value | humanize }} records of {{ $labels.group }}
            could not be read or published.
          runbook_url: docs/runbook.md#firstcopydeadletters

      - alert: FirstcopyEventsWithoutText
        expr: |
          sum by (namespace, group) (rate(firstcopy_events_total{group=~".+", reason="unchecked"}[30m]))
          / sum by (namespace, group) (rate(firstcopy_events_total{group=~".+", reason!="tombstone"}[30m]))
          > 0.2
          and sum by (namespace, group) (increase(firstcopy_events_total{group=~".+", reason="unchecked"}[30m]))
          >= 10
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Many events pass unchecked.
          description: >-
            {{ $value | humanizePercentage }} of the events of {{ $labels.group }} have no text
            or no scope, and go to clean without being compared.
          runbook_url: docs/runbook.md#firstcopyeventswithouttext

      # A share of fewer than 200 events is mostly chance, and is not recorded.
      - record: group:firstcopy_duplicates:ratio_rate1h
        expr: |
          sum by (namespace, group) (increase(firstcopy_events_total{group=~".+", outcome="duplicate"}[1h]))
          / (sum by (namespace, group) (increase(firstcopy_events_total{group=~".+"}[1h])) >= 200)

      - record: group:firstcopy_duplicates:ratio_rate1d_offset1h
        expr: |
          sum by (namespace, group) (increase(firstcopy_events_total{group=~".+", outcome="duplicate"}[1d] offset 1h))
          / (sum by (namespace, group) (increase(firstcopy_events_total{group=~".+"}[1d] offset 1h)) >= 200)

      # The share has moved by 25 points; or by 5, and has doubled or halved.
      - alert: FirstcopyDuplicateShareChanged
        expr: |
          group:firstcopy_duplicates:ratio_rate1h{group=~".+"} and (
            abs(group:firstcopy_duplicates:ratio_rate1h - group:firstcopy_duplicates:ratio_rate1d_offset1h) > 0.25
            or
            abs(group:firstcopy_duplicates:ratio_rate1h - group:firstcopy_duplicates:ratio_rate1d_offset1h) > 0.05
            and
            abs(log2(group:firstcopy_duplicates:ratio_rate1h / group:firstcopy_duplicates:ratio_rate1d_offset1h)) > 1
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The share of duplicates has changed sharply.
          description: >-
            In the last hour {{ $value | humanizePercentage }} of the events of {{ $labels.group }}
            were duplicates, far from the share of the day before.
          runbook_url: docs/runbook.md#firstcopyduplicatesharechanged

      - alert: FirstcopyDiskFilling
        expr: |
          firstcopy_disk_free_bytes{group=~".+"} / firstcopy_disk_size_bytes < 0.1
          or
          firstcopy_disk_free_bytes{group=~".+"} / firstcopy_disk_size_bytes < 0.5
          and predict_linear(firstcopy_disk_free_bytes{group=~".+"}[6h], 86400) < 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A replica's disk is nearly full, or will be within a day.
          description: >-
            {{ $value | humanizePercentage }} of the disk is free on {{ or $labels.pod $labels.instance }},
            a replica of {{ $labels.group }}.
          runbook_url: docs/runbook.md#firstcopydiskfilling
