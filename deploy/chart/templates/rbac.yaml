{{- define "majordomo.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: jenkins-operator
    {{- if not (and .Values.plain (eq (include "majordomo.watched" .) .Release.Namespace)) }}
    namespace: {{ quote .Release.Namespace }}
    {{- end }}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
{{ include "majordomo.metadata" (list . "jenkins-operator") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "majordomo.metadata" (list . "leader-election-role") }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [c674355f.jenkins.io]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "majordomo.metadata" (list . "leader-election-rolebinding") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: leader-election-role}
{{ include "majordomo.subjects" . }}

{{- $bindable := dict "Role" list "ClusterRole" (list "view") }}
{{- range .Values.operator.bindableRoles }}
  {{- $_ := set $bindable (dir .) (append (get $bindable (dir .)) (base .)) }}
{{- end }}

{{- range include "majordomo.watched" . | default "*" | splitList "," }}
{{- $kind := ternary "ClusterRole" "Role" (eq . "*") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "majordomo.metadata" (list $ "jenkins-operator" .) }}
rules:
  - apiGroups: [jenkins.io]
    resources: [jenkins]
    verbs: [list, watch]
  - apiGroups: [jenkins.io]
    resources: [agentpools]
    verbs: [list, watch, patch]
  - apiGroups: [jenkins.io]
    resources: [jenkins/status, agentpools/status]
    verbs: [patch]
  - apiGroups: [jenkins.io]
    resources: [jenkins/finalizers]
    verbs: [update]
  {{- /*
  Never grant update on ConfigMaps. The Jenkins Operator updates one before it looks at the pod, and
  Helm changes this role before the resource, so in an upgrade the old manager cannot restart Jenkins.
  */}}
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [route.openshift.io]
    resources: [routes/custom-host]
    verbs: [create, update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # The manager can grant a Jenkins only what it holds itself. These are the rules of the Jenkins
  # Operator's Role for a Jenkins, which is taken over, and which Roles in spec.roles repeat.
  - apiGroups: [""]
    resources: [pods, pods/exec]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [events, pods/log]
    verbs: [get, list, watch]
  - apiGroups: [image.openshift.io]
    resources: [imagestreams]
    verbs: [get, list, watch]
  - apiGroups: [build.openshift.io]
    resources: [buildconfigs, builds]
    verbs: [get, list, watch]
  {{- range $roleKind, $names := $bindable }}
  {{- with $names }}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [{{ lower $roleKind }}s]
    resourceNames: {{ uniq . | toJson }}
    verbs: [bind]
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "majordomo.metadata" (list $ "jenkins-operator" .) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: jenkins-operator}
{{ include "majordomo.subjects" $ }}
{{- end }}

{{- $agentNamespaces := list }}
{{- range .Values.operator.agentNamespaces }}
  {{- $agentNamespaces = append $agentNamespaces (splitList ":" . | last) }}
{{- end }}
{{- range uniq $agentNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "majordomo.metadata" (list $ "jenkins-operator-pools" .) }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "majordomo.metadata" (list $ "jenkins-operator-pools" .) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jenkins-operator-pools}
{{ include "majordomo.subjects" $ }}
{{- end }}
