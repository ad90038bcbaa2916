{{/*
The chart has no manifests of its own. It reads those that kustomize reads, and changes them as the overlays do.
A template can return only text, so these return JSON.
*/}}

{{/* capaz.file takes the root context and a path under config, and returns the file's objects. */}}
{{- define "capaz.file" }}
  {{- $root := index . 0 }}
  {{- $path := printf "config/%s" (index . 1) }}
  {{- $text := $root.Files.Get $path }}
  {{- if not $text }}
    {{- fail (printf "The chart lacks %s. Use the packaged chart, or a whole checkout with symbolic links." $path) }}
  {{- end }}
  {{- $objects := list }}
  {{- range regexSplit `(?m)^---\s*$` $text -1 }}
    {{- $object := fromYaml . }}
    {{- if $object.Error }}
      {{- fail (printf "%s: %s" $path $object.Error) }}
    {{- else if $object }}
      {{- $objects = append $objects $object }}
    {{- end }}
  {{- end }}
  {{- /* The namespace is replaced in JSON, where it stays a string even if it is all digits. */}}
  {{- toJson $objects | replace "capz-system" $root.Release.Namespace }}
{{- end }}

{{/* capaz.folder takes the root context and a folder of config, and returns the objects of its kustomization. */}}
{{- define "capaz.folder" }}
  {{- $root := index . 0 }}
  {{- $folder := index . 1 }}
  {{- $kustomization := include "capaz.file" (list $root (print $folder "/kustomization.yaml")) | fromJsonArray | first }}
  {{- $objects := list }}
  {{- range $kustomization.resources }}
    {{- $objects = include "capaz.file" (list $root (print $folder "/" .)) | fromJsonArray | concat $objects }}
  {{- end }}
  {{- range $object := $objects }}
    {{- range $kustomization.labels }}
      {{- $_ := merge $object.metadata (dict "labels" (deepCopy .pairs)) }}
    {{- end }}
    {{- with $kustomization.commonAnnotations }}
      {{- $_ := merge $object.metadata (dict "annotations" (deepCopy .)) }}
    {{- end }}
  {{- end }}
  {{- toJson $objects }}
{{- end }}

{{/* capaz.providerLabel is on every part of the provider. clusterctl and `capaz doctor` find them by it. */}}
{{- define "capaz.providerLabel" }}
  {{- dict "cluster.x-k8s.io/provider" "infrastructure-azure" | toJson }}
{{- end }}

{{/* capaz.print writes an object as a YAML document, with the provider's label. */}}
{{- define "capaz.print" }}
  {{- $_ := merge .metadata (dict "labels" (include "capaz.providerLabel" . | fromJson)) }}
---
{{ toYaml . }}
{{- end }}
