{{/*
One way in which the cluster's CRDs fall short of the chart's, or nothing. Newer CRDs pass. Without a
cluster, lookup finds none, and so does this. The name is what Helm prints if the lookup is forbidden.
*/}}
{{- define "reading the cluster's CRDs; without that right, add --set skipCRDCheck=true" -}}
{{- $state := dict }}
{{- $absent := list }}
{{- $found := false }}
{{- range $path, $text := .Files.Glob "crds/*.yaml" }}
  {{- $ours := toString $text | fromYaml }}
  {{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $ours.metadata.name }}
    {{- $found = true }}
    {{- $version := first $ours.spec.versions }}
    {{- $live := dict }}
    {{- range .spec.versions }}
      {{- if eq .name $version.name }}{{ $live = dig "schema" "openAPIV3Schema" dict . }}{{ end }}
    {{- end }}
    {{- include "majordomo.compareSchemas" (list $state $ours.spec.names.kind $version.schema.openAPIV3Schema $live) }}
  {{- else }}
    {{- $absent = append $absent $ours.spec.names.kind }}
  {{- end }}
{{- end }}
{{- if and $absent $found .Release.IsUpgrade }}
  {{- first $absent }} is missing
{{- else }}
  {{- $state.lack | default "" }}
{{- end }}
{{- end }}

{{/* Takes (list STATE PATH OURS LIVE), and sets STATE.lack if LIVE would refuse or drop what OURS admits. */}}
{{- define "majordomo.compareSchemas" -}}
{{- $state := index . 0 }}{{ $path := index . 1 }}{{ $ours := index . 2 }}{{ $live := index . 3 }}
{{- if $state.lack }}
{{- else if not $live }}
  {{- $_ := set $state "lack" (printf "%s is missing" $path) }}
{{- else if not (deepEqual $ours $live) }}
  {{- range $live.required }}
    {{- if not (has . ($ours.required | default list)) }}{{ $_ := set $state "lack" (printf "%s.%s is required" $path .) }}{{ end }}
  {{- end }}
  {{- range $ours.enum }}
    {{- if and $live.enum (not (has . $live.enum)) }}{{ $_ := set $state "lack" (printf "%s cannot be %v" $path .) }}{{ end }}
  {{- end }}
  {{- range $name, $child := $ours.properties }}
    {{- include "majordomo.compareSchemas" (list $state (printf "%s.%s" $path $name) $child (dig "properties" $name dict $live)) }}
  {{- end }}
  {{- with $ours.items }}
    {{- include "majordomo.compareSchemas" (list $state $path . $live.items) }}
  {{- end }}
{{- end }}
{{- end }}
