{{- $operator := .Values.operator }}
{{- $webhook := .Values.webhook.enabled }}
{{- $issued := and $webhook .Values.webhook.certificate.certManager -}}
apiVersion: apps/v1
kind: Deployment
{{ include "majordomo.metadata" (list . (include "majordomo.fullname" .)) }}
spec:
  replicas: {{ int $operator.replicaCount }}
  selector:
    matchLabels:
      {{- include "majordomo.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "majordomo.selector" . | fromYaml) ($operator.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $operator.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: jenkins-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- range $key, $value := pick $operator "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with $value }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if gt (int $operator.replicaCount) 1 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "majordomo.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: jenkins-operator
          image: {{ include "majordomo.image" . | quote }}
          imagePullPolicy: {{ $operator.imagePullPolicy }}
          command: [/manager]
          args:
            - --supervisor-image={{ include "majordomo.image" . }}
            {{- with $operator.agentImage }}
            - --agent-image={{ . }}
            {{- end }}
            {{- with $operator.agentNamespaces }}
            - --agent-namespaces={{ join "," . }}
            {{- end }}
            {{- with $operator.bindableRoles }}
            - {{ printf "--bindable-roles=%s" (join "," .) | quote }}
            {{- end }}
            {{- if $operator.allowOwnNamespace }}
            - --allow-own-namespace
            {{- end }}
            {{- if $webhook }}
            - --validate-security-warnings
            {{- end }}
            {{- range $operator.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: WATCH_NAMESPACE
              {{- $watched := include "majordomo.watched" . }}
              {{- /* Plain manifests do not know their namespace. */}}
              {{- if and (eq $watched .Release.Namespace) (not .Values.jenkins.enabled) (not $operator.watchNamespace) }}
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
              {{- else }}
              value: {{ quote $watched }}
              {{- end }}
            {{- /* Without its apiVersion, a fieldRef conflicts with itself in a server-side apply. */}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
            {{- if and $webhook (not $issued) }}
            - name: WEBHOOK_CONFIGURATION
              value: {{ .Release.Name }}-webhook
            - name: WEBHOOK_SECRET
              value: {{ include "majordomo.webhookSecret" . }}
            {{- end }}
            {{- range $operator.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: health, containerPort: 8081, protocol: TCP}
            - {name: metrics, containerPort: 8383, protocol: TCP}
            {{- if $webhook }}
            - {name: webhook, containerPort: 9443, protocol: TCP}
            {{- end }}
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
            {{- toYaml ($operator.resources | default dict) | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $issued }}
            - {name: webhook-certs, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if $issued }}
        - name: webhook-certs
          secret: {secretName: {{ include "majordomo.webhookSecret" . }}}
        {{- end }}
{{- if gt (int $operator.replicaCount) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "majordomo.metadata" (list . (include "majordomo.fullname" .)) }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "majordomo.selector" . | nindent 6 }}
{{- end }}
