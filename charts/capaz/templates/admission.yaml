{{- if not .Values.namespaced }}
  {{- range include "capaz.folder" (list . "admission") | fromJsonArray }}
    {{- include "capaz.print" . }}
  {{- end }}
{{- end }}
