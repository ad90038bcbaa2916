{{/* capaz.image is the chart's own image, with the parts replaced that the values set. */}}
{{- define "capaz.image" }}
  {{- $image := .Values.image | default dict }}
  {{- $released := .Chart.Annotations.image }}
  {{- $version := regexFind `(:[\w.-]+)?(@sha256:\w+)?$` $released }}
  {{- $image.repository | default (trimSuffix $version $released) }}
  {{- if or $image.tag $image.digest }}
    {{- with $image.tag }}:{{ . }}{{ end }}
    {{- with $image.digest }}@{{ . }}{{ end }}
  {{- else }}
    {{- $version }}
  {{- end }}
{{- end }}

{{/* capaz.list takes a list, or a string of items that are separated by commas, and returns the items as JSON. */}}
{{- define "capaz.list" }}
  {{- if kindIs "string" . }}
    {{- regexSplit `[,\s]+` . -1 | compact | toJson }}
  {{- else }}
    {{- . | default list | toJson }}
  {{- end }}
{{- end }}

{{/* capaz.args returns the flags that the values add, as YAML. */}}
{{- define "capaz.args" }}
  {{- $gates := .Values.featureGates | default dict | deepCopy }}
  {{- if not .Values.aks }}
    {{- $_ := set $gates "ASOAPI" false }}
  {{- end }}
  {{- $settings := list }}
  {{- range $name, $on := $gates }}
    {{- $settings = append $settings (printf "%s=%t" $name $on) }}
  {{- end }}
  {{- with $settings }}
- --feature-gates={{ join "," . }}
  {{- end }}
  {{- if .Values.namespaced }}
- --namespace=$(POD_NAMESPACE)
  {{- else if .Values.watchNamespace }}
- --namespace={{ .Values.watchNamespace }}
  {{- end }}
  {{- if or .Values.namespaced (eq .Values.contract "v1beta1") }}
- --azurecluster-contract={{ .Values.contract }}
  {{- end }}
  {{- range .Values.extraArgs }}
- {{ toJson . }}
  {{- end }}
{{- end }}

{{/* capaz.env returns the variables that the values add, as YAML. */}}
{{- define "capaz.env" }}
  {{- $proxy := .Values.proxy | default dict }}
  {{- with .Values.subscriptionID }}
- {name: AZURE_SUBSCRIPTION_ID, value: {{ toJson . }}}
  {{- end }}
  {{- with $proxy.httpsProxy }}
- {name: HTTPS_PROXY, value: {{ toJson . }}}
  {{- end }}
  {{- with include "capaz.list" $proxy.noProxy | fromJsonArray }}
- {name: NO_PROXY, value: {{ join "," . | toJson }}}
  {{- end }}
  {{- if $proxy.caConfigMap }}
    {{- /* SSL_CERT_FILE would replace the public authorities, which the hosts in NO_PROXY still need. */}}
- {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/capaz/proxy-ca"}
  {{- end }}
  {{- range .Values.extraEnv }}
- {{ toJson . }}
  {{- end }}
{{- end }}
