{{- if (.Values.monitoring).enabled }}
  {{- range include "capaz.folder" (list . "prometheus") | fromJsonArray }}
    {{- if and $.Values.monitoring.labels (hasPrefix "monitoring.coreos.com/" .apiVersion) }}
      {{- $_ := merge .metadata (dict "labels" $.Values.monitoring.labels) }}
    {{- end }}
    {{- if or $.Values.monitoring.alerts (ne .kind "PrometheusRule") }}
---
{{ toYaml . }}
    {{- end }}
  {{- end }}
{{- end }}
