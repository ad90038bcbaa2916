apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: capaz
  namespace: capz-system
spec:
  selector:
    matchLabels:
      control-plane: capz-controller-manager
  podMetricsEndpoints:
  - port: metrics
    path: /metrics
    scheme: https
    authorization:
      credentials:
        name: capaz-metrics-reader
        key: token
    tlsConfig:
      # The manager makes a self-signed certificate at each start.
      insecureSkipVerify: true
