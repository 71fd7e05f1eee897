{{- $configuration := .Values.jenkins.configuration | default dict }}
{{- $namespace := include "majordomo.jenkinsNamespace" . }}

{{- /* One ConfigMap may be in both lists. */}}
{{- $contents := dict }}
{{- range concat ($configuration.configurationAsCode | default list) ($configuration.groovyScripts | default list) }}
  {{- if .content }}
    {{- $_ := set $contents .configMapName (merge dict .content (get $contents .configMapName | default dict)) }}
  {{- end }}
{{- end }}
{{- range $name, $content := $contents }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $namespace }}
data:
  {{- /* JSON strings, since toYaml drops the last file's final newlines. */}}
  {{- range $file, $text := $content }}
  {{ toJson $file }}: {{ toJson $text }}
  {{- end }}
{{- end }}

{{- if and $configuration.secretData (not $configuration.secretRefName) }}
---
apiVersion: v1
kind: Secret
type: Opaque
metadata:
  name: jenkins-{{ .Values.jenkins.name }}
  namespace: {{ quote $namespace }}
data:
  {{- toYaml $configuration.secretData | nindent 2 }}
{{- end }}
