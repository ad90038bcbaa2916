{{- /* These are templates because Helm never upgrades what is in a chart's folder crds. */}}
{{- if and .Values.installCRDs (not .Values.namespaced) }}
  {{- $unprotected := list }}
  {{- range include "capaz.folder" (list . "crd") | fromJsonArray }}
    {{- /* Deleting a CRD deletes every object of its kind. */}}
    {{- $_ := set .metadata.annotations "helm.sh/resource-policy" "keep" }}

    {{- $followsOneContract := regexMatch `^Azure(Cluster|(ASO)?ManagedControlPlane)$` .spec.names.kind }}
    {{- if and $followsOneContract (eq $.Values.contract "v1beta1") }}
      {{- $_ := set .metadata.labels "cluster.x-k8s.io/v1beta1" "v1beta1" }}
      {{- $_ := set .metadata.labels "cluster.x-k8s.io/v1beta2" "" }}
    {{- end }}

    {{- if or $.Values.aks (not (regexMatch `^Azure(ASO)?Managed` .spec.names.kind)) }}
      {{- $installed := lookup .apiVersion .kind "" .metadata.name }}
      {{- if and $installed (ne (dig "metadata" "annotations" "helm.sh/resource-policy" "" $installed) "keep") }}
        {{- $unprotected = append $unprotected .metadata.name }}
      {{- end }}
      {{- include "capaz.print" . }}
    {{- end }}
  {{- end }}

  {{- /*
    An adoption that fails leaves a release that lists CRDs which never got the annotation. An upgrade goes by the
    annotation in the cluster, so one with installCRDs=false would then delete them.
  */}}
  {{- with $unprotected }}
    {{- fail (print "These CRDs were installed by other means. If CAPZ runs here, use `capaz takeover` first. "
      "Otherwise set installCRDs=false, or keep Helm from ever deleting them and try again with --take-ownership: "
      "kubectl annotate --overwrite crds " (join " " .) " helm.sh/resource-policy=keep") }}
  {{- end }}
{{- end }}
