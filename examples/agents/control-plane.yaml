# Control Plane workloads for a Jenkins in this cluster. First:
#   kubectl create secret generic cpln --from-file=key=cpln.key
apiVersion: jenkins.io/v1alpha2
kind: AgentPool
metadata:
  name: west
spec:
  jenkins: {name: example}
  labels: [cpln, linux-build]
  allowJobsWithoutLabels: false
  executors: 1
  warm: 2
  max: 50
  idleTimeout: 3m
  controlPlane:
    org: acme
    gvc: west
    apiKey: {secretKeyRef: {name: cpln, key: key}}
    jenkinsURL: https://ci.example.org/
    cpu: 200m
    memory: 512Mi
