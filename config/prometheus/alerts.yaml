apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capaz
  namespace: capz-system
spec:
  groups:
  - name: capaz
    rules:
    - alert: CapazKindDegraded
      expr: max by (namespace, crd, reason) (capaz_kind_state{state="Degraded"}) == 1
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: capaz cannot read a kind, and the objects that need it are waiting.
        description: "CRD {{ $labels.crd }} is degraded: {{ $labels.reason }}. The manager's /statusz has the cause."
        runbook_url: https://github.com/capaz-project/capaz/blob/main/docs/troubleshooting.md#alert-capazkinddegraded
    - alert: CapazNoLeader
      # Only the leader has this metric, with or without leader election, and whatever CRDs exist.
      expr: absent(capaz_kind_state)
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: No capaz manager is working, or Prometheus cannot scrape it.
        description: Clusters keep running, but no machine is created, replaced or deleted.
        runbook_url: https://github.com/capaz-project/capaz/blob/main/docs/troubleshooting.md#alert-capaznoleader
    - alert: CapazCreationStuck
      expr: max by (namespace, kind) (capaz_oldest_unfinished_seconds{phase="creation"}) > 30 * 60
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: An object has not been provisioned after 30 minutes.
        description: "The oldest unprovisioned {{ $labels.kind }} was created {{ $value | humanizeDuration }} ago. Its Ready condition has the cause."
        runbook_url: https://github.com/capaz-project/capaz/blob/main/docs/troubleshooting.md#alert-capazcreationstuck
    - alert: CapazDeletionStuck
      expr: max by (namespace, kind) (capaz_oldest_unfinished_seconds{phase="deletion"}) > 30 * 60
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: A deletion has not ended after 30 minutes.
        description: "The oldest remaining {{ $labels.kind }} was deleted {{ $value | humanizeDuration }} ago. Its Ready condition has the cause."
        runbook_url: https://github.com/capaz-project/capaz/blob/main/docs/troubleshooting.md#alert-capazdeletionstuck
    - alert: CapazThrottled
      # One answer keeps the rate up for 10 minutes, so this takes repeated ones.
      expr: sum by (namespace, subscription) (rate(capaz_azure_throttled_total{scope="subscription"}[10m])) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Azure keeps throttling a subscription, which holds up all of its clusters.
        description: "Azure has been answering 429 for subscription {{ $labels.subscription }} for 15 minutes."
        runbook_url: https://github.com/capaz-project/capaz/blob/main/docs/troubleshooting.md#alert-capazthrottled
