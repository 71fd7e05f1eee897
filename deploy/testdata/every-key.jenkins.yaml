apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata: {name: main, namespace: team, labels: {team: "007"}}
spec:
  drainTimeout: 1h
  validateSecurityWarnings: true
  configurationAsCode: {configurations: [{name: both}, {name: yours}], secret: {name: jenkins-main}}
  groovyScripts: {configurations: [{name: both}], secret: {name: jenkins-main}}
  seedJobs: [{id: jobs, targets: "*.groovy", repositoryBranch: "1.10", repositoryUrl: "https://git.example.com/jobs.git"}]
  seedJobAgentImage: agent:2
  notifications: [{name: chat, slack: {webHookURLSecretKeySelector: {secret: {name: chat}, key: url}}}]
  jenkinsAPISettings: {authorizationStrategy: serviceAccount}
  expose: {host: ci.example.com}
  service: {type: NodePort}
  slaveService: {port: 50001}
  serviceAccount: {annotations: {role: ci}}
  backup: {containerName: saver, action: {exec: {command: [save]}}, interval: 3600000, makeBackupBeforePodDeletion: false}
  restore:
    containerName: saver
    action: {exec: {command: [load]}}
    getLatestAction: {exec: {command: [newest]}}
    recoveryOnce: 1234567
  master:
    schedulerName: mine
    imagePullSecrets: [{name: pull}]
    basePlugins: [{name: git, version: "5.10"}]
    plugins: [{name: junit}]
    latestPlugins: false
    skipPlugins: false
    disableCSRFProtection: true
    labels: {team: "007"}
    annotations: {note: "yes"}
    securityContext: {runAsUser: 1000680000}
    nodeSelector: {pool: ci}
    tolerations: [{operator: Exists}]
    hostAliases: [{ip: 192.0.2.1, hostnames: [git]}]
    priorityClassName: high
    terminationGracePeriodSeconds: 90
    volumes: [{name: backup, persistentVolumeClaim: {claimName: jenkins-backup}}]
    containers:
      - name: jenkins-master
        image: jenkins/jenkins:2.541.1-lts
        imagePullPolicy: Always
        resources: {requests: {cpu: 1, memory: 500Mi}, limits: {cpu: 1000m, memory: 3Gi}}
        env: [{name: A, value: "1"}]
        lifecycle: {preStop: {exec: {command: [sync]}}}
        livenessProbe: {initialDelaySeconds: 200, httpGet: {path: /login, port: http}}
        readinessProbe: {tcpSocket: {port: 8080}}
        volumeMounts: [{name: backup, mountPath: /peek}]
      - name: saver
        image: s3-backup:1
        imagePullPolicy: Always
        resources: {requests: {cpu: 100m, memory: 500Mi}, limits: {cpu: 1000m, memory: 2Gi}}
      - {name: proxy, image: "proxy:1"}
