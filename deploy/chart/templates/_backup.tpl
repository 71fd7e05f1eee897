{{/*
How history is kept, as YAML. method is none, snapshots or sidecar. volume is the one that the
sidecar would write to, and claim its claim, if the archives are at that claim's root.
*/}}
{{- define "majordomo.backup" -}}
{{- $backup := .Values.jenkins.backup }}
{{- $directory := "/backup" }}
{{- range $backup.env }}
  {{- if eq .name "BACKUP_DIR" }}{{ $directory = clean (.value | default "") }}{{ end }}
{{- end }}

{{- $mount := dict }}
{{- range $backup.volumeMounts }}
  {{- if hasPrefix (printf "%s/" (clean .mountPath)) (printf "%s/" $directory) }}{{ $mount = . }}{{ end }}
{{- end }}
{{- $volume := dict }}
{{- range .Values.jenkins.volumes }}
  {{- if eq .name ($mount.name | default "") }}{{ $volume = . }}{{ end }}
{{- end }}
{{- $claim := "" }}
{{- if and $volume.persistentVolumeClaim (eq (clean $mount.mountPath) $directory) (not $mount.subPath) (not $mount.subPathExpr) }}
  {{- $claim = $volume.persistentVolumeClaim.claimName }}
{{- end }}

{{- $commands := list $backup.backupCommand $backup.restoreCommand ($backup.getLatestAction | default (list "/home/user/bin/get-latest.sh")) }}
{{- $stock := and
      (regexMatch "(^|/)(jenkins-operator-)?backup-pvc([:@]|$)" $backup.image)
      (eq (toString $commands) "[[/home/user/bin/backup.sh] [/home/user/bin/restore.sh] [/home/user/bin/get-latest.sh]]") }}
{{- $method := $backup.method | default "auto" }}
{{- if not $backup.enabled }}
  {{- $method = "none" }}
{{- else if eq $method "auto" }}
  {{- $method = ternary "snapshots" "sidecar" (and $stock (or (empty $volume) (ne $claim ""))) }}
{{- end }}
{{- dict "method" $method "volume" ($volume.name | default "") "claim" $claim | toYaml }}
{{- end }}
