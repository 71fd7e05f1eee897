jenkins:
  name: main
  namespace: team
  image: jenkins/jenkins:2.541.1-lts
  imagePullPolicy: Always
  imagePullSecrets: [{name: pull}]
  resources: {requests: {cpu: 1}}
  basePlugins: [{name: git, version: "5.10"}]
  plugins: [{name: junit}]
  latestPlugins: false
  skipPlugins: true
  ValidateSecurityWarnings: true
  configuration:
    configurationAsCode:
      - {configMapName: both, content: {a.yaml: "a: ${B} <&>\n"}}
      - {configMapName: yours}
    groovyScripts:
      - {configMapName: both, content: {a.groovy: "println '{{ \\n }}'\n\n"}}
    secretData: {B: Yg==}
  seedJobs: [{id: jobs, targets: "*.groovy", repositoryBranch: "1.10", repositoryUrl: "https://git.example.com/jobs.git"}]
  seedJobAgentImage: agent:2
  notifications: [{name: chat, slack: {webHookURLSecretKeySelector: {secret: {name: chat}, key: url}}}]
  authorizationStrategy: serviceAccount
  disableCSRFProtection: true
  expose: {host: ci.example.com}
  service: {type: NodePort}
  slaveService: {port: 50001}
  serviceAccount: {annotations: {role: ci}}
  labels: {team: "007"}
  annotations: {note: "yes"}
  env: [{name: A, value: "1"}]
  lifecycle: {preStop: {exec: {command: [sync]}}}
  livenessProbe: {initialDelaySeconds: 200}
  readinessProbe: {tcpSocket: {port: 8080}}
  securityContext: {runAsUser: 1000680000}
  nodeSelector: {pool: ci}
  tolerations: [{operator: Exists}]
  hostAliases: [{ip: 192.0.2.1, hostnames: [git]}]
  priorityClassName: high
  terminationGracePeriodSeconds: 90
  volumeMounts: [{name: backup, mountPath: /peek}]
  sidecars: [{name: proxy, image: "proxy:1"}]
  backup:
    image: s3-backup:1
    containerName: saver
    interval: 3600000
    makeBackupBeforePodDeletion: false
    backupCommand: [save]
    restoreCommand: [load]
    getLatestAction: [newest]
    recoveryOnce: 1234567
    env: []
    volumeMounts: []
    pvc: {size: 1Gi, className: "-"}
  spec:
    drainTimeout: 1h
    master: {skipPlugins: false, schedulerName: mine}
operator:
  image: registry.example.com/manager:1
  replicaCount: 2
  fullnameOverride: boss
  agentImage: agent:1
  agentNamespaces: ["team:builds"]
  bindableRoles: [Role/deployer, ClusterRole/edit]
  extraArgs: [--zap-log-level=debug]
  env: [{name: HTTPS_PROXY, value: "http://proxy.example.com"}]
  imagePullSecrets: [{name: pull}]
  nodeSelector: {pool: system}
  tolerations: [{operator: Exists}]
  podLabels: {team: ops}
  podAnnotations: {note: "no"}
webhook:
  enabled: true
  certificate: {name: own, duration: 100h, renewbefore: 10h}
cert-manager:
  enabled: true
  startupapicheck: {enabled: false}
