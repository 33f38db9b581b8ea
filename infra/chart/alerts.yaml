# SCOPE becomes the labels of the release's own targets. docs/operations.md says what to do about each.
- alert: SpoorDown
  expr: up{SCOPE} == 0 or absent(up{SCOPE})
  for: 5m
  labels: { severity: critical }
  annotations: { summary: A Spoor process is not running. }
- alert: SpoorCollectorSilent
  expr: min by (cluster) (spoor_collector_silent_seconds{SCOPE}) > 600
  for: 5m
  labels: { severity: critical }
  annotations: { summary: "Nothing has been archived from {{ $labels.cluster }} for ten minutes." }
- alert: SpoorCannotSend
  expr: increase(spoor_collector_send_failures_total{SCOPE}[2m]) > 0
  for: 3m
  labels: { severity: critical }
  annotations: { summary: "The collector of {{ $labels.cluster }} cannot hand over its records." }
- alert: SpoorLagging
  expr: max(spoor_lag_seconds{SCOPE}) > 300
  for: 10m
  labels: { severity: warning }
  annotations: { summary: The archive is more than five minutes behind Kafka. }
- alert: SpoorOpenGaps
  expr: min by (cluster) (spoor_open_gaps{SCOPE}) > 0
  for: 30m
  labels: { severity: warning }
  annotations: { summary: "Some types in {{ $labels.cluster }} are not being recorded." }
- alert: SpoorClusterNameShared
  expr: max by (cluster) (spoor_cluster_name_shared{SCOPE}) == 1
  labels: { severity: critical }
  annotations: { summary: "Two clusters are sending as {{ $labels.cluster }}." }
- alert: SpoorArchiveDamaged
  expr: max by (cluster) (spoor_archive_damaged{SCOPE}) == 1
  labels: { severity: critical }
  annotations: { summary: "The archive of {{ $labels.cluster }} is damaged, and its records are being held." }
- alert: SpoorClockWrong
  expr: max by (cluster) (abs(spoor_collector_clock_skew_seconds{SCOPE})) > 0
  for: 15m
  labels: { severity: warning }
  annotations: { summary: "The clocks of {{ $labels.cluster }} and its collector disagree." }
- alert: SpoorDeadLetters
  expr: sum(increase(spoor_dead_letters_total{SCOPE}[15m])) > 0
  labels: { severity: warning }
  annotations: { summary: Records could not be processed. }
- alert: SpoorUpkeepFailing
  expr: sum(increase(spoor_upkeep_failures_total{SCOPE}[10m])) > 0
  for: 30m
  labels: { severity: warning }
  annotations: { summary: The archive's upkeep keeps failing. }
- alert: SpoorEvidenceSilent
  expr: min by (cluster, source) (spoor_evidence_silent{SCOPE}) == 1
  for: 10m
  labels: { severity: warning }
  annotations: { summary: "{{ $labels.cluster }} changes, but no {{ $labels.source }} evidence arrives." }
- alert: SpoorRouteDead
  expr: max by (route) (spoor_notify_dead{SCOPE}) == 1
  labels: { severity: warning }
  annotations: { summary: "The route {{ $labels.route }} cannot deliver." }
