# A fresh pod for each build labelled linux, with two kept ready.
apiVersion: jenkins.io/v1alpha2
kind: AgentPool
metadata:
  name: linux
spec:
  jenkins: {name: example}
  labels: [linux]
  allowJobsWithoutLabels: true
  warm: 2
  max: 20
  pod:
    template:
      spec:
        containers:
          - name: agent
            resources:
              requests: {cpu: 500m, memory: 512Mi}
              limits: {memory: 1Gi}
