{{/* Names are the Jenkins Operator's, so that an upgrade changes its objects in place. */}}

{{- define "majordomo.name" -}}
{{- coalesce .Values.nameOverride .Values.operator.nameOverride .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "majordomo.fullname" -}}
{{- $name := include "majordomo.name" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- coalesce .Values.fullnameOverride .Values.operator.fullnameOverride $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "majordomo.selector" -}}
app.kubernetes.io/name: {{ include "majordomo.name" . | quote }}
{{- if not .Values.plain }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}
{{- end }}

{{- define "majordomo.labels" -}}
{{ include "majordomo.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
{{- if not .Values.plain }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{- end }}
{{- end }}

{{/* Metadata of one of the manager's objects. Takes (list $ NAME), or (list $ NAME NAMESPACE), where * is none. */}}
{{- define "majordomo.metadata" -}}
{{- $root := first . }}
{{- $namespace := slice . 2 | first | default $root.Release.Namespace -}}
metadata:
  name: {{ index . 1 | quote }}
  {{- if not (or (eq $namespace "*") (and $root.Values.plain (eq $namespace $root.Release.Namespace))) }}
  namespace: {{ $namespace | quote }}
  {{- end }}
  labels:
    {{- include "majordomo.labels" $root | nindent 4 }}
{{- end }}

{{- define "majordomo.image" -}}
{{- .Values.operator.image | default (printf "%s:%s" (index .Chart.Annotations "jenkins.io/image") .Chart.AppVersion) }}
{{- end }}

{{- define "majordomo.jenkinsNamespace" -}}
{{- .Values.jenkins.namespace | default .Release.Namespace }}
{{- end }}

{{/* The watched namespaces, joined by commas. Empty means all. */}}
{{- define "majordomo.watched" -}}
{{- $operator := .Values.operator }}
{{- $first := ternary .Values.jenkins.namespace $operator.watchNamespace (not (empty .Values.jenkins.enabled)) }}
{{- $named := prepend ($operator.watchNamespaces | default list) $first | compact }}
{{- if $operator.watchAllNamespaces }}
{{- else if .Values.jenkins.namespace }}
  {{- $named | default (list .Release.Namespace) | uniq | join "," }}
{{- else if and $named .Values.jenkins.enabled }}
  {{- append $named .Release.Namespace | uniq | join "," }}
{{- else }}
  {{- $named | uniq | join "," }}
{{- end }}
{{- end }}
