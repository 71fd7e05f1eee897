{{/* The Jenkins resource's spec, before jenkins.spec is merged over it. */}}
{{- define "majordomo.spec" -}}
{{- $jenkins := .Values.jenkins }}
{{- $backup := $jenkins.backup }}
{{- $plan := include "majordomo.backup" . | fromYaml }}
{{- $sidecar := eq $plan.method "sidecar" }}

{{- include "majordomo.present" (pick $jenkins "service" "slaveService" "expose" "notifications" "seedJobs" "seedJobAgentImage") }}
{{- if ($jenkins.serviceAccount).annotations }}
serviceAccount: {{ toJson $jenkins.serviceAccount }}
{{- end }}
jenkinsAPISettings: {authorizationStrategy: {{ $jenkins.authorizationStrategy | default "createUser" }}}
validateSecurityWarnings: {{ or $jenkins.validateSecurityWarnings $jenkins.ValidateSecurityWarnings false }}

{{- $configuration := $jenkins.configuration | default dict }}
{{- $secret := $configuration.secretRefName | default (ternary "" (printf "jenkins-%s" $jenkins.name) (empty $configuration.secretData)) }}
{{- range $kind, $entries := pick $configuration "configurationAsCode" "groovyScripts" }}
{{- with $entries }}
{{ $kind }}:
  secret: {name: {{ quote $secret }}}
  configurations:
    {{- range . }}
    - name: {{ quote .configMapName }}
    {{- end }}
{{- end }}
{{- end }}

{{- $history := deepCopy ($jenkins.history | default dict) }}
{{- $place := merge (deepCopy $history) (($jenkins.spec).history | default dict) }}
{{- if eq $plan.method "snapshots" }}
  {{- $claim := $plan.claim | default (ternary "" "jenkins-backup" (empty ($backup.pvc).enabled)) }}
  {{- if and $claim (not $place.s3) (not $place.volume) }}
    {{- $_ := set $history "volume" (dict "claimName" $claim) }}
  {{- end }}
{{- else if and (not $sidecar) (not $place) }}
  {{- $_ := set $history "disabled" true }}
{{- end }}
{{- include "majordomo.present" (dict "history" $history) }}

{{- if $sidecar }}
backup:
  containerName: {{ quote $backup.containerName }}
  action: {exec: {command: {{ toJson $backup.backupCommand }}}}
  interval: {{ int64 $backup.interval }}
  makeBackupBeforePodDeletion: {{ $backup.makeBackupBeforePodDeletion | default false }}
restore:
  containerName: {{ quote $backup.containerName }}
  action: {exec: {command: {{ toJson $backup.restoreCommand }}}}
  {{- with $backup.getLatestAction }}
  getLatestAction: {exec: {command: {{ toJson . }}}}
  {{- end }}
  {{- with $backup.recoveryOnce }}
  recoveryOnce: {{ int64 . }}
  {{- end }}
{{- else if and (eq $plan.method "snapshots") (ne (int64 $backup.interval) 30) }}
{{- /* For the sidecar of an adopted pod. */}}
backup: {interval: {{ int64 $backup.interval }}}
{{- end }}

master:
  {{- include "majordomo.present" (pick $jenkins "labels" "annotations" "nodeSelector" "tolerations" "hostAliases" "imagePullSecrets" "priorityClassName" "securityContext" "terminationGracePeriodSeconds" "basePlugins" "plugins" "skipPlugins" "disableCSRFProtection") | indent 2 }}
  latestPlugins: {{ ne (toString $jenkins.latestPlugins) "false" }}
  {{- /* Always a list, and not master.image: only a list replaces the one that the Jenkins Operator wrote. */}}
  containers:
    - name: jenkins-master
      {{- include "majordomo.present" (pick $jenkins "image" "imagePullPolicy" "resources" "env" "lifecycle" "volumeMounts") | indent 6 }}
      {{- range $kind, $probe := pick $jenkins "livenessProbe" "readinessProbe" }}
      {{- with $probe }}
      {{- $login := ternary (dict "httpGet" (dict "path" "/login" "port" "http")) dict (empty (or .exec .tcpSocket .grpc)) }}
      {{ $kind }}: {{ merge (deepCopy .) $login | toJson }}
      {{- end }}
      {{- end }}
    {{- if $sidecar }}
    - name: {{ quote $backup.containerName }}
      {{- include "majordomo.present" (pick $backup "image" "resources" "env" "volumeMounts" | merge (pick $jenkins "imagePullPolicy")) | indent 6 }}
    {{- end }}
    {{- range $jenkins.sidecars }}
    - {{ toJson . }}
    {{- end }}

  {{- /* The supervisor mounts the store itself, so the sidecar's volume stays only for those who mount it. */}}
  {{- $mounts := list $jenkins.volumeMounts $jenkins.sidecars ($jenkins.spec).master | toJson }}
  {{- $volumes := list }}
  {{- range $jenkins.volumes }}
    {{- if or $sidecar (ne .name $plan.volume) (contains (printf "\"name\":%q" .name) $mounts) }}
      {{- $volumes = append $volumes . }}
    {{- end }}
  {{- end }}
  {{- include "majordomo.present" (dict "volumes" $volumes) | indent 2 }}
{{- end }}

{{/* A line for each key of a dict whose value is not empty. */}}
{{- define "majordomo.present" -}}
{{- range $key, $value := . }}
{{- with $value }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}
