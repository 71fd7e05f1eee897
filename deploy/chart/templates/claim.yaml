{{- /* Rendered even with jenkins.enabled false: an upgrade that left it out would delete the Jenkins Operator's backups. */}}
{{- with .Values.jenkins.backup.pvc }}
{{- if .enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: jenkins-backup
  namespace: {{ include "majordomo.jenkinsNamespace" $ | quote }}
  labels:
    app: jenkins-operator
    jenkins-cr: {{ quote $.Values.jenkins.name }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  {{- with .className }}
  storageClassName: {{ ternary "" . (eq . "-") | quote }}
  {{- end }}
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: {{ toJson .size }}
{{- end }}
{{- end }}
