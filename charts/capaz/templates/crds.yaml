{{- /* These are templates because Helm never upgrades what is in a chart's folder crds. */}}
{{- if and .Values.installCRDs (not .Values.namespaced) }}
  {{- range include "capaz.folder" (list . "crd") | fromJsonArray }}
    {{- /* Deleting a CRD deletes every object of its kind. */}}
    {{- $_ := set .metadata.annotations "helm.sh/resource-policy" "keep" }}

    {{- $followsOneContract := regexMatch `^Azure(Cluster|(ASO)?ManagedControlPlane)$` .spec.names.kind }}
    {{- if and $followsOneContract (eq $.Values.contract "v1beta1") }}
      {{- $_ := set .metadata.labels "cluster.x-k8s.io/v1beta1" "v1beta1" }}
      {{- $_ := set .metadata.labels "cluster.x-k8s.io/v1beta2" "" }}
    {{- end }}

    {{- if or $.Values.aks (not (regexMatch `^Azure(ASO)?Managed` .spec.names.kind)) }}
      {{- include "capaz.print" . }}
    {{- end }}
  {{- end }}
{{- end }}
