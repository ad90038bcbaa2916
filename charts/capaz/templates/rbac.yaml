{{- /* As in the overlays, a rule is known by its first resource. */}}
{{- $unneeded := list }}
{{- if .Values.namespaced }}
  {{- $unneeded = concat $unneeded (list "customresourcedefinitions" "tokenreviews" "subjectaccessreviews") }}
{{- end }}
{{- if not .Values.aks }}
  {{- $unneeded = concat $unneeded (list "azuremanagedclusters" "azuremanagedclusters/status" "configmaps") }}
{{- end }}

{{- range $object := include "capaz.folder" (list . "rbac") | fromJsonArray }}
  {{- if eq .metadata.name "capz-base-manager-role" }}
    {{- range .rules }}
      {{- if has (first .resources) $unneeded }}
        {{- $_ := set $object "rules" (without $object.rules .) }}
      {{- end }}
    {{- end }}
    {{- if $.Values.namespaced }}
      {{- $_ := set . "kind" "Role" }}
      {{- $_ := set . "metadata" (dict "name" .metadata.name "namespace" $.Release.Namespace) }}
    {{- end }}
  {{- end }}

  {{- $inScope := or .metadata.namespace (not $.Values.namespaced) }}
  {{- $needed := or $.Values.aks (not (hasPrefix "capz-kubeadm-bootstrap-managed-" .metadata.name)) }}
  {{- if and $inScope $needed }}
    {{- include "capaz.print" . }}
  {{- end }}
{{- end }}

{{- if .Values.namespaced }}
  {{- range include "capaz.file" (list . "overlays/namespaced/role-binding.yaml") | fromJsonArray }}
    {{- include "capaz.print" . }}
  {{- end }}
{{- end }}
