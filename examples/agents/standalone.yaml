# Control Plane workloads for any Jenkins, with no cluster:
#   JENKINS_TOKEN=... CPLN_TOKEN=... majordomo agents run -f standalone.yaml
apiVersion: jenkins.io/v1alpha2
kind: AgentPool
metadata:
  name: west
spec:
  jenkins:
    url: https://ci.example.org/
    user: admin
    token: {env: JENKINS_TOKEN}
  labels: [cpln]
  warm: 1
  controlPlane:
    org: acme
    gvc: west
    apiKey: {env: CPLN_TOKEN}
    jenkinsURL: https://ci.example.org/
    volumeSet: {name: cache, path: /cache}
