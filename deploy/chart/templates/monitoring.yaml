{{- /* Takes (list $ SETTINGS). */}}
{{- define "majordomo.monitoringMetadata" -}}
{{- $root := first . }}
{{- $metadata := include "majordomo.metadata" (list $root (printf "%s-monitoring" (include "majordomo.fullname" $root))) | fromYaml }}
{{- mergeOverwrite $metadata (dict "metadata" (dict "labels" ((last .).labels | default dict))) | toYaml }}
{{- end }}

{{- if ((.Values.monitoring).podMonitor).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "majordomo.monitoringMetadata" (list . .Values.monitoring.podMonitor) }}
spec:
  selector:
    matchLabels:
      {{- include "majordomo.selector" . | nindent 6 }}
  podMetricsEndpoints:
    {{- /* The label namespace must be the resource's, not the manager's. */}}
    - port: metrics
      honorLabels: true
{{- end }}

{{- if ((.Values.monitoring).rules).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "majordomo.monitoringMetadata" (list . .Values.monitoring.rules) }}
spec:
  {{- .Files.Get "monitoring/rules.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}

{{- if ((.Values.monitoring).dashboard).enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "majordomo.monitoringMetadata" (list . .Values.monitoring.dashboard) }}
data:
  majordomo.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
