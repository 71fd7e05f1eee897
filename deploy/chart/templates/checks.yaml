{{- /* What the schema cannot say. Every problem is named at once, before anything changes. */}}
{{- $jenkins := .Values.jenkins }}
{{- $problems := list }}

{{- $image := .Values.operator.image | default "" }}
{{- if regexMatch "(jenkins-kubernetes-operator/operator|virtuslab/jenkins-operator)([:@]|$)|(^|/)(jenkins-)?operator:v0\\.[0-9]+\\." $image }}
  {{- $problems = append $problems (printf "operator.image: %s is the Jenkins Operator, which this chart does not run. Remove operator.image from your values (and use --reset-then-reuse-values in place of --reuse-values), or set it to your copy of %s:%s." $image (index .Chart.Annotations "jenkins.io/image") .Chart.AppVersion) }}
{{- end }}

{{- $master := ($jenkins.spec).master | default dict }}
{{- range $key, $plugins := dict "basePlugins" $jenkins.basePlugins "plugins" $jenkins.plugins "spec.master.basePlugins" $master.basePlugins "spec.master.plugins" $master.plugins }}
  {{- range $i, $plugin := $plugins }}
    {{- if not (or (kindIs "string" .version) (kindIs "invalid" .version)) }}
      {{- $problems = append $problems (printf "jenkins.%s[%d].version: the version of %s has no quotes, so Helm read it as the number %v, without any final zeros. Put it in quotes, or use --set-string." $key $i .name .version) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if not .Values.jenkins.configuration.secretRefName }}
  {{- range $key, $value := .Values.jenkins.configuration.secretData }}
    {{- if not (regexMatch "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$" (nospace $value)) }}
      {{- $problems = append $problems (printf "jenkins.configuration.secretData.%s: the value is not base64. Encode it." $key) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if $jenkins.enabled }}
  {{- $ownNamespace := eq (include "majordomo.jenkinsNamespace" .) .Release.Namespace }}
  {{- if and $ownNamespace (ne (include "majordomo.watched" .) .Release.Namespace) (not .Values.operator.allowOwnNamespace) }}
    {{- $problems = append $problems (printf "jenkins.namespace: a Jenkins in the manager's namespace, %s, could take the manager's rights over other namespaces. Set jenkins.namespace to another (with operator.watchAllNamespaces=true to watch all), or accept that with operator.allowOwnNamespace=true." .Release.Namespace) }}
  {{- end }}
  {{- if and $jenkins.backup.recoveryOnce (eq (include "majordomo.backup" . | fromYaml).method "snapshots") }}
    {{- $problems = append $problems "jenkins.backup.recoveryOnce: only the backup sidecar has numbered archives, and snapshots replace it. Remove the key if that recovery is done, or set jenkins.backup.method=sidecar." }}
  {{- end }}
{{- end }}

{{- if and .Release.IsUpgrade (index .Values "cert-manager" | default dict).enabled }}
  {{- range (lookup "apps/v1" "Deployment" .Release.Namespace "").items }}
    {{- if and (eq (dig "labels" "app.kubernetes.io/name" "" .metadata) "cert-manager") (eq (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $.Release.Name) }}
      {{- $problems = append $problems "cert-manager.enabled: this release holds a cert-manager, which the upgrade would remove. Majordomo needs none. If something else does, plan to install cert-manager's own chart afterwards. Then set cert-manager.enabled=false." }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if not .Values.skipCRDCheck }}
  {{- with include "reading the cluster's CRDs; without that right, add --set skipCRDCheck=true" . }}
    {{- $problems = append $problems (printf "The cluster's CRDs are older than this chart's (%s), and Helm does not upgrade CRDs. This restarts nothing, with CHART as you gave it to Helm:\n\n    helm show crds CHART --version %s | kubectl apply --server-side --force-conflicts -f -" . $.Chart.Version) }}
  {{- end }}
{{- end }}

{{- with $problems }}
  {{- fail (printf "nothing was changed. Fix the following, then run the command again.\n\n- %s" (join "\n- " .)) }}
{{- end }}
