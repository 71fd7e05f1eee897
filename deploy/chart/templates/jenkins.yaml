{{- if .Values.jenkins.enabled }}
{{- $spec := include "majordomo.spec" . | fromYaml }}
{{- with $spec.Error }}{{ fail . }}{{ end }}
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata:
  name: {{ quote .Values.jenkins.name }}
  namespace: {{ include "majordomo.jenkinsNamespace" . | quote }}
  {{- with .Values.jenkins.labels }}
  labels:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- mergeOverwrite $spec (.Values.jenkins.spec | default dict) | toYaml | nindent 2 }}
{{- end }}
