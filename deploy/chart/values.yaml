# Every key of the Jenkins Operator's chart works here.
#
# values.schema.json is generated from this file. A trailing "@spec.path" takes the schema of that
# field of the Jenkins resource; a trailing "@{...}" is a schema itself.

jenkins:
  # Create a Jenkins resource. Without one, the chart installs only the manager.
  enabled: true
  apiVersion: jenkins.io/v1alpha2 # @{enum: [jenkins.io/v1alpha2]}
  name: jenkins
  # The namespace of this Jenkins, which the manager then watches. It must exist.
  # Empty means the release's namespace, and that the manager watches all namespaces.
  namespace: default

  # The tag is resolved once, and its digest recorded.
  image: jenkins/jenkins:lts
  imagePullPolicy: IfNotPresent # @{enum: [Always, IfNotPresent, Never]}
  # The pod also pulls operator.image, for the supervisor.
  imagePullSecrets: [] # @spec.master.imagePullSecrets
  resources: # @spec.master.resources
    requests: {cpu: 250m, memory: 500Mi}
    limits: {cpu: 1000m, memory: 3Gi}

  # Lists of {name, version, downloadURL}. Quote each version.
  basePlugins: [] # @spec.master.basePlugins
  plugins: [] # @spec.master.plugins
  latestPlugins: true
  skipPlugins: false
  # Refuse plugin releases that have a security warning. Either spelling turns it on.
  validateSecurityWarnings: false
  ValidateSecurityWarnings: false

  configuration:
    # Lists of {configMapName, content}. Content maps file names to text; without it, the ConfigMap is yours.
    configurationAsCode: [] # @configuration
    groovyScripts: [] # @configuration
    # A Secret of yours that supplies values to those files.
    secretRefName: ""
    # Or else the data, in base64, of a Secret that the chart makes.
    secretData: {} # @spec.master.labels

  seedJobs: [] # @spec.seedJobs
  seedJobAgentImage: ""
  notifications: [] # @spec.notifications
  authorizationStrategy: createUser # @{enum: [createUser, serviceAccount]}
  disableCSRFProtection: false

  # {host: ci.example.com} makes an Ingress, an HTTPRoute or a Route, and sets the root URL.
  expose: {} # @spec.expose
  service: {} # @spec.service
  slaveService: {} # @spec.slaveService
  serviceAccount: # @spec.serviceAccount
    annotations: {}

  # Labels go on the resource and its pod, annotations on the pod.
  labels: {} # @spec.master.labels
  annotations: {} # @spec.master.annotations
  env: [] # @spec.master.env
  lifecycle: {} # @spec.master.lifecycle
  # The supervisor answers the probes unless you give a handler of your own.
  livenessProbe: {} # @spec.master.livenessProbe
  readinessProbe: {} # @spec.master.readinessProbe
  # User and fsGroup default to 1000, except on OpenShift.
  securityContext: {} # @spec.master.securityContext
  nodeSelector: {} # @spec.master.nodeSelector
  tolerations: [] # @spec.master.tolerations
  hostAliases: [] # @spec.master.hostAliases
  priorityClassName: ""
  terminationGracePeriodSeconds: 30
  volumeMounts: [] # @spec.master.volumeMounts
  # The volume that backup.volumeMounts puts at BACKUP_DIR names the claim that holds history.
  volumes: # @spec.master.volumes
    - name: backup
      persistentVolumeClaim: {claimName: jenkins-backup}
  # Further containers of the pod.
  sidecars: [] # @spec.master.containers

  # The snapshot store: s3, encrypt, retention and the rest of the resource's spec.history.
  history: {} # @spec.history

  backup:
    # Keep jobs and builds when the pod goes.
    enabled: true
    # snapshots: the supervisor's store, which imports the sidecar's archives from the same claim.
    # sidecar: the container below.
    # auto: the sidecar only if you changed its image or commands, or it writes elsewhere than a claim's root.
    method: auto # @{enum: [auto, snapshots, sidecar]}
    # The claim jenkins-backup. It survives an uninstall.
    pvc:
      enabled: true
      size: 5Gi # @spec.history.volume.size
      # Empty means the default class, and "-" none.
      className: ""

    # The rest is for the sidecar.
    image: quay.io/jenkins-kubernetes-operator/backup-pvc:v0.4.4
    containerName: backup
    interval: 30
    makeBackupBeforePodDeletion: true
    backupCommand: [/home/user/bin/backup.sh] # @spec.master.command
    restoreCommand: [/home/user/bin/restore.sh] # @spec.master.command
    getLatestAction: [/home/user/bin/get-latest.sh] # @spec.master.command
    recoveryOnce: 0
    resources: # @spec.master.resources
      requests: {cpu: 100m, memory: 500Mi}
      limits: {cpu: 1000m, memory: 2Gi}
    env: # @spec.master.env
      - {name: BACKUP_DIR, value: /backup}
      - {name: JENKINS_HOME, value: /jenkins-home}
      - {name: BACKUP_COUNT, value: "3"}
    volumeMounts: # @spec.master.volumeMounts
      - {name: jenkins-home, mountPath: /jenkins-home}
      - {name: backup, mountPath: /backup}

  # Any field of the Jenkins resource, merged over what the keys above make.
  spec: {} # @spec

operator:
  # Empty means the image that belongs to this version of the chart.
  image: ""
  imagePullPolicy: IfNotPresent # @{enum: [Always, IfNotPresent, Never]}
  imagePullSecrets: [] # @spec.master.imagePullSecrets
  # Only a running manager brings a lost Jenkins pod back; a second one takes over sooner.
  replicaCount: 1

  # Namespaces to watch beside that of the chart's Jenkins. With none at all, the release's own.
  watchNamespaces: [] # @spec.master.command
  # One such namespace, used only when jenkins.enabled is false.
  watchNamespace: ""
  # Watch the whole cluster, with a ClusterRole.
  watchAllNamespaces: false
  # Let a manager that watches other namespaces also run a Jenkins in its own. That Jenkins can then
  # start a pod with the manager's rights.
  allowOwnNamespace: false
  # What spec.roles may name beside ClusterRole/view, as Role/NAME or ClusterRole/NAME.
  bindableRoles: [] # @{type: array, items: {type: string, pattern: "^(Role|ClusterRole)/[^/,]+$"}}
  # The default image of seed agents and pool agents.
  agentImage: ""
  # FROM:TO lets the agent pools of namespace FROM run pods in namespace TO, which must exist.
  agentNamespaces: [] # @{type: array, items: {type: string, pattern: "^[a-z0-9-]+:[a-z0-9-]+$"}}

  extraArgs: [] # @spec.master.command
  env: [] # @spec.master.env
  resources: # @spec.master.resources
    requests: {cpu: 50m, memory: 64Mi}
  podAnnotations: {} # @spec.master.annotations
  podLabels: {} # @spec.master.labels
  nodeSelector: {} # @spec.master.nodeSelector
  tolerations: [] # @spec.master.tolerations
  affinity: {} # @spec.master.affinity
  priorityClassName: ""
  nameOverride: ""
  fullnameOverride: ""

# The admission webhook, which refuses plugins with security warnings at apply time.
webhook:
  enabled: false
  certificate:
    name: webhook-certificate
    # Have your cert-manager issue and renew it. Otherwise the manager does.
    certManager: false
    # These two are for cert-manager.
    duration: 2160h
    renewbefore: 360h

# The labels are those that your Prometheus or Grafana selects by.
monitoring:
  # These two need the Prometheus Operator.
  podMonitor:
    enabled: false
    labels: {} # @spec.master.labels
  rules:
    enabled: false
    labels: {} # @spec.master.labels
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"} # @spec.master.labels

# Accepted and unused: this chart needs no cert-manager, and installs none.
cert-manager: {} # @{type: object}

# Do not compare the cluster's CRDs with the chart's, which needs the right to read them.
skipCRDCheck: false
# Leave out Helm's labels and the release's namespace, as the plain manifests do.
plain: false
nameOverride: ""
fullnameOverride: ""
global: {} # @{type: object}
