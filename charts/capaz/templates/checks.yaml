{{- /* These are the refusals that values.schema.json cannot make, or cannot explain. */}}

{{- $image := .Values.image | default dict }}
{{- if not (kindIs "string" $image.tag | or (kindIs "invalid" $image.tag)) }}
  {{- fail "image.tag is a number, and YAML reads 1.10 as 1.1. Put it in quotes, or use --set-string." }}
{{- end }}
{{- if regexMatch `@|:[^/]*$` ($image.repository | default "") }}
  {{- fail "image.repository has a tag or a digest. Put those in image.tag and image.digest." }}
{{- end }}

{{- with .Values.watchNamespace }}
  {{- if or (kindIs "slice" .) (contains "," (toString .)) }}
    {{- fail (print "watchNamespace takes one name, since a manager handles one namespace or all. "
      "For several, install a release in each, with namespaced=true.") }}
  {{- end }}
  {{- if and $.Values.namespaced (ne . $.Release.Namespace) }}
    {{- fail (printf "With namespaced=true the manager has rights only in %s. Unset watchNamespace, or install into %s."
      $.Release.Namespace .) }}
  {{- end }}
{{- end }}

{{- if and .Values.namespaced (.Values.monitoring).enabled }}
  {{- fail "monitoring.enabled needs cluster-wide roles, which namespaced=true rules out. Unset one of the two." }}
{{- end }}

{{- if not .Values.aks }}
  {{- if (.Values.featureGates).ASOAPI }}
    {{- fail "featureGates.ASOAPI needs the CRDs and rights that aks=false leaves out. Unset one of the two." }}
  {{- end }}
  {{- range .Capabilities.APIVersions }}
    {{- if regexMatch `^infrastructure\.cluster\.x-k8s\.io/\w+/Azure(ASO)?Managed` . }}
      {{- fail (printf (print "aks=false is for a cluster without the AKS kinds, and this one has %s. A kind that the "
        "manager may not read holds up every deletion. Set aks=true, or delete those CRDs if they have no objects.")
        (base .)) }}
    {{- end }}
  {{- end }}
{{- end }}
