{{- /* The manager's own Secret has another name than the Jenkins Operator's, whose type is misspelt and cannot change. */}}
{{- define "majordomo.webhookSecret" -}}
jenkins-{{ .Values.webhook.certificate.name }}{{ if not .Values.webhook.certificate.certManager }}-self-signed{{ end }}
{{- end }}

{{- if .Values.webhook.enabled }}
{{- $certificate := .Values.webhook.certificate }}
{{- $secret := include "majordomo.webhookSecret" . }}
{{- $name := printf "%s-webhook" .Release.Name }}
{{- $host := printf "jenkins-webhook-service.%s.svc" .Release.Namespace }}
{{- if $certificate.certManager }}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "majordomo.metadata" (list . "selfsigned") }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "majordomo.metadata" (list . $secret) }}
spec:
  secretName: {{ $secret }}
  dnsNames: [{{ $host }}]
  duration: {{ $certificate.duration }}
  renewBefore: {{ $certificate.renewbefore }}
  issuerRef: {kind: Issuer, name: selfsigned}
{{- else }}
{{- range $kind, $namespace := dict "Role" .Release.Namespace "ClusterRole" "*" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "majordomo.metadata" (list $ $name $namespace) }}
rules:
  {{- if eq $kind "Role" }}
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $secret }}]
    verbs: [get, patch]
  {{- else }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "majordomo.metadata" (list $ $name $namespace) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: jenkins-operator, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- /* RBAC cannot narrow a patch to the caBundle, and a webhook with other rules would be sent every Secret in the cluster. */}}
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "majordomo.metadata" (list . $name "*") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [validatingwebhookconfigurations]
        resourceNames: [{{ $name }}]
        operations: [UPDATE]
        scope: Cluster
  matchConditions:
    - name: by-the-manager
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:jenkins-operator'
  validations:
    - message: the manager may set the caBundle, and not what its webhook is sent or where
      expression: >-
        size(object.webhooks) == 1 &&
        object.webhooks[0].rules == oldObject.webhooks[0].rules &&
        object.webhooks[0].namespaceSelector == oldObject.webhooks[0].namespaceSelector &&
        object.webhooks[0].clientConfig.service == oldObject.webhooks[0].clientConfig.service
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "majordomo.metadata" (list . $name "*") }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
{{ include "majordomo.metadata" (list . "jenkins-webhook-service") }}
spec:
  ports:
    - {port: 443, targetPort: 9443, protocol: TCP}
  selector:
    {{- include "majordomo.selector" . | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "majordomo.metadata" (list . $name "*") }}
  {{- if $certificate.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $secret }}
  {{- end }}
webhooks:
  - name: vjenkins.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    clientConfig:
      service:
        name: jenkins-webhook-service
        namespace: {{ quote .Release.Namespace }}
        path: /validate-jenkins-io-v1alpha2-jenkins
    rules:
      - apiGroups: [jenkins.io]
        apiVersions: [v1alpha2]
        resources: [jenkins]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    {{- with include "majordomo.watched" . }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ splitList "," . | toJson }}}
    {{- end }}
    matchConditions:
      - name: asked-for
        expression: has(object.spec) && has(object.spec.validateSecurityWarnings) && object.spec.validateSecurityWarnings
    {{- if .Values.jenkins.enabled }}
      {{- /* Helm writes its Jenkins seconds before the manager that it installs with it can answer. */}}
      - name: not-installed-with-the-webhook
        expression: >-
          object.metadata.name != {{ quote .Values.jenkins.name }} ||
          request.namespace != {{ include "majordomo.jenkinsNamespace" . | quote }} ||
          (oldObject != null && has(oldObject.spec.validateSecurityWarnings) && oldObject.spec.validateSecurityWarnings)
    {{- end }}
{{- end }}
