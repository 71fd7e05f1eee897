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

{{- $ownCertificate := and .Values.webhook.enabled (not .Values.webhook.certificate.certManager) }}
{{- $servesOwn := eq (include "majordomo.watched" .) .Release.Namespace }}
{{- if and $ownCertificate $servesOwn (not .Values.operator.allowOwnNamespace) (semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version) }}
  {{- $problems = append $problems "webhook.enabled: before Kubernetes 1.30, a Jenkins in the manager's namespace could take the manager's right to edit the webhook, and so read other namespaces. Set webhook.certificate.certManager=true, or accept that with operator.allowOwnNamespace=true." }}
{{- end }}

{{- /* What an upgrade from the Jenkins Operator's chart would take away without a word. */}}
{{- $theirs := dict }}
{{- $certManager := false }}
{{- if .Release.IsUpgrade }}
  {{- range (lookup "apps/v1" "Deployment" .Release.Namespace "").items }}
    {{- if eq (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $.Release.Name }}
      {{- $container := first .spec.template.spec.containers }}
      {{- if eq (dig "labels" "app.kubernetes.io/name" "" .metadata) "cert-manager" }}
        {{- $certManager = true }}
      {{- else if and (eq $container.name "jenkins-operator") (not (contains "--supervisor-image" (toString $container.args))) }}
        {{- $theirs = $container }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* Up to 0.8.0, it was webhook.enabled that brought cert-manager. */}}
{{- if and $certManager (ne (toString (index .Values "cert-manager" | default dict).enabled) "false") }}
  {{- $problems = append $problems "cert-manager.enabled: this release holds a cert-manager, which the upgrade would remove, with its CRDs if you set installCRDs. Majordomo needs none. If something else does, plan to install cert-manager's own chart afterwards. Then set cert-manager.enabled=false." }}
{{- end }}

{{- $watched := include "majordomo.watched" . }}
{{- range $theirs.env }}
  {{- if and (eq .name "WATCH_NAMESPACE") .value $watched (not (has .value (splitList "," $watched))) }}
    {{- $problems = append $problems (printf "operator.watchNamespaces: the Jenkins Operator watches namespace %s, where nothing would back up or restart a Jenkins any more. Add it to operator.watchNamespaces, or correct jenkins.namespace." .value) }}
  {{- end }}
{{- end }}

{{- if and $theirs (not ($jenkins.backup.pvc).enabled) }}
  {{- $namespace := include "majordomo.jenkinsNamespace" . }}
  {{- $annotations := dig "metadata" "annotations" dict (lookup "v1" "PersistentVolumeClaim" $namespace "jenkins-backup") }}
  {{- if and (eq (get $annotations "meta.helm.sh/release-name") .Release.Name) (ne (get $annotations "helm.sh/resource-policy") "keep") }}
    {{- $problems = append $problems (printf "jenkins.backup.pvc.enabled: the upgrade would delete the claim jenkins-backup, with its backups. Set this to true, or first run: kubectl annotate pvc jenkins-backup --namespace %s helm.sh/resource-policy=keep" $namespace) }}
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
