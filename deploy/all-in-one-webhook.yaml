# Generated from the Helm chart. Apply the CRDs first.
# The manager and its webhook, for the namespace default.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "jenkins-operator"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "jenkins-operator-webhook"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [jenkins-operator-webhook]
    verbs: [get, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "jenkins-operator-webhook"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: jenkins-operator-webhook}
subjects:
  - {kind: ServiceAccount, name: jenkins-operator, namespace: "default"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "leader-election-role"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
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
kind: Role
metadata:
  name: "jenkins-operator"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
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
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: ["view"]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "jenkins-operator-webhook"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [jenkins-webhook-certificate-self-signed]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "leader-election-rolebinding"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: leader-election-role}
subjects:
  - kind: ServiceAccount
    name: jenkins-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "jenkins-operator"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jenkins-operator}
subjects:
  - kind: ServiceAccount
    name: jenkins-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "jenkins-operator-webhook"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jenkins-operator-webhook}
subjects:
  - {kind: ServiceAccount, name: jenkins-operator, namespace: "default"}
---
apiVersion: v1
kind: Service
metadata:
  name: "jenkins-webhook-service"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
spec:
  ports:
    - {port: 443, targetPort: 9443, protocol: TCP}
  selector:
    app.kubernetes.io/name: "jenkins-operator"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "jenkins-operator"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: "jenkins-operator"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: jenkins-operator
    spec:
      serviceAccountName: jenkins-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: jenkins-operator
          image: "localhost/majordomo/manager:1.0.0"
          imagePullPolicy: IfNotPresent
          command: [/manager]
          args:
            - --supervisor-image=localhost/majordomo/manager:1.0.0
            - --validate-security-warnings
          env:
            - name: WATCH_NAMESPACE
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
            - name: WEBHOOK_CONFIGURATION
              value: jenkins-operator-webhook
            - name: WEBHOOK_SECRET
              value: jenkins-webhook-certificate-self-signed
          ports:
            - {name: health, containerPort: 8081, protocol: TCP}
            - {name: metrics, containerPort: 8383, protocol: TCP}
            - {name: webhook, containerPort: 9443, protocol: TCP}
          startupProbe:
            httpGet: {path: /readyz, port: 8081}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: "jenkins-operator-webhook"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
webhooks:
  - name: vjenkins.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    clientConfig:
      service:
        name: jenkins-webhook-service
        namespace: "default"
        path: /validate-jenkins-io-v1alpha2-jenkins
    rules:
      - apiGroups: [jenkins.io]
        apiVersions: [v1alpha2]
        resources: [jenkins]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: ["default"]}
    matchConditions:
      - name: asked-for
        expression: has(object.spec) && has(object.spec.validateSecurityWarnings) && object.spec.validateSecurityWarnings
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "jenkins-operator-webhook"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [validatingwebhookconfigurations]
        resourceNames: [jenkins-operator-webhook]
        operations: [UPDATE]
        scope: Cluster
  matchConditions:
    - name: by-the-manager
      expression: request.userInfo.username == 'system:serviceaccount:default:jenkins-operator'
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
metadata:
  name: "jenkins-operator-webhook"
  labels:
    app.kubernetes.io/name: "jenkins-operator"
    app.kubernetes.io/version: "1.0.0"
spec:
  policyName: jenkins-operator-webhook
  validationActions: [Deny]
