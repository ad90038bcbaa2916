{{- /* The namespace is no part of the release, so that uninstalling leaves the Secrets in it. */}}
{{- $deployment := include "capaz.file" (list . "manager/deployment.yaml") | fromJsonArray | first }}
{{- $template := $deployment.spec.template }}
{{- $pod := $template.spec }}
{{- $manager := first $pod.containers }}

{{- /* Labels and annotations */}}
{{- $selector := merge $deployment.spec.selector.matchLabels (include "capaz.providerLabel" . | fromJson) }}
{{- range $name, $value := .Values.podLabels }}
  {{- if hasKey $selector $name }}
    {{- fail (printf "podLabels has %s, by which the Deployment selects its pods. Remove it." $name) }}
  {{- end }}
  {{- $_ := set $template.metadata.labels $name $value }}
{{- end }}
{{- $_ := merge $template.metadata.labels $selector }}
{{- with .Values.podAnnotations }}
  {{- $_ := merge $template.metadata (dict "annotations" .) }}
{{- end }}

{{- /* The image. The annotation tells `capaz doctor` and `capaz takeover` that it is capaz, whatever its name. */}}
{{- $_ := set $manager "image" (include "capaz.image" .) }}
{{- $_ := merge $deployment.metadata (dict "annotations" (dict "infrastructure.cluster.x-k8s.io/capaz-image" $manager.image)) }}
{{- with (.Values.image).pullPolicy }}
  {{- $_ := set $manager "imagePullPolicy" . }}
{{- end }}
{{- range include "capaz.list" (.Values.image).pullSecrets | fromJsonArray }}
  {{- $secret := kindIs "string" . | ternary (dict "name" .) . }}
  {{- $_ := set $pod "imagePullSecrets" (append ($pod.imagePullSecrets | default list) $secret) }}
{{- end }}

{{- /* The container */}}
{{- $_ := set $manager "args" (include "capaz.args" . | fromYamlArray | concat $manager.args) }}
{{- range $variable := include "capaz.env" . | fromYamlArray }}
  {{- $others := list }}
  {{- range $manager.env }}
    {{- if ne .name $variable.name }}
      {{- $others = append $others . }}
    {{- end }}
  {{- end }}
  {{- $_ := set $manager "env" (append $others $variable) }}
{{- end }}
{{- $_ := mergeOverwrite $manager.resources (.Values.resources | default dict) }}

{{- /* Volumes */}}
{{- $volumes := .Values.extraVolumes | default list }}
{{- $mounts := .Values.extraVolumeMounts | default list }}
{{- with (.Values.proxy).caConfigMap }}
  {{- $volumes = append $volumes (dict "name" "proxy-ca" "configMap" (dict "name" .)) }}
  {{- $mounts = append $mounts (dict "name" "proxy-ca" "mountPath" "/etc/capaz/proxy-ca" "readOnly" true) }}
{{- end }}
{{- $_ := set $pod "volumes" (concat $pod.volumes $volumes) }}
{{- $_ := set $manager "volumeMounts" (concat $manager.volumeMounts $mounts) }}

{{- /* Replicas */}}
{{- if gt (int .Values.replicas) 1 }}
  {{- $patch := include "capaz.file" (list . "components/high-availability/deployment.yaml") | fromJsonArray | first }}
  {{- $_ := merge $pod $patch.spec.template.spec }}
  {{- range include "capaz.folder" (list . "components/high-availability") | fromJsonArray }}
    {{- include "capaz.print" . }}
  {{- end }}
{{- end }}
{{- if not (kindIs "invalid" .Values.replicas) }}
  {{- $_ := set $deployment.spec "replicas" .Values.replicas }}
{{- end }}

{{- /* Where and how the pod runs */}}
{{- $_ := set $pod "tolerations" (.Values.tolerations | default list | concat $pod.tolerations) }}
{{- range $field, $value := pick .Values "nodeSelector" "affinity" "topologySpreadConstraints" "priorityClassName" }}
  {{- with $value }}
    {{- $_ := set $pod $field . }}
  {{- end }}
{{- end }}
{{- with .Values.podSecurityContext }}
  {{- $_ := set $pod "securityContext" . }}
{{- end }}

{{- include "capaz.print" $deployment }}
