apiVersion: apps/v1
kind: Deployment
metadata:
  name: memcached-operator
spec:
  replicas: 1
  selector:
    matchLabels:
      name: memcached-operator
  template:
    metadata:
      labels:
        name: memcached-operator
    spec:
      serviceAccountName: memcached-operator
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: "{{ REPLACE_IMAGE }}"
          imagePullPolicy: "{{ pull_policy|default('Always') }}"
          args:
            - --leader-elect
            - --leader-election-id=memcached-operator
            - --max-concurrent-reconciles=4
          env:
            # To watch every namespace, remove this, and make the Role and its binding cluster-wide.
            - name: WATCH_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: ANSIBLE_GATHERING
              value: explicit
          ports:
            - {name: metrics, containerPort: 8443}
            - {name: health, containerPort: 6789}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            failureThreshold: 12
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 3
          resources:
            requests: {cpu: 10m, memory: 192Mi}
            limits: {cpu: 500m, memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
