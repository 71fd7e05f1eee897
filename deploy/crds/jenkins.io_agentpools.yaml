---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: agentpools.jenkins.io
spec:
  group: jenkins.io
  names:
    kind: AgentPool
    listKind: AgentPoolList
    plural: agentpools
    singular: agentpool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.jenkins.name
      name: Jenkins
      type: string
    - jsonPath: .status.queued
      name: Queued
      type: integer
    - jsonPath: .status.starting
      name: Starting
      type: integer
    - jsonPath: .status.idle
      name: Idle
      type: integer
    - jsonPath: .status.busy
      name: Busy
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="CanGrow")].reason
      name: Growth
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: AgentPool starts build agents for a Jenkins when builds wait,
          and removes them afterwards.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: AgentPoolSpec says which builds a pool serves, with how many
              agents, and where they run.
            properties:
              allowJobsWithoutLabels:
                description: Also run jobs that name no label. Always on in a pool
                  without labels.
                type: boolean
              connectTimeout:
                description: How long a new agent may take to connect before it is
                  replaced. Default 10m.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                type: string
              controlPlane:
                description: Run agents as Control Plane workloads.
                properties:
                  agentSecret:
                    description: |-
                      Reference, the default, keeps each agent's secret in a Control Plane secret. Inline puts it
                      in the workload, for a key without rights on secrets, identities and policies.
                    enum:
                    - Reference
                    - Inline
                    type: string
                  apiKey:
                    description: The key of a service account.
                    properties:
                      env:
                        description: An environment variable, for majordomo agents
                          run.
                        type: string
                      file:
                        description: A file, for majordomo agents run. A relative
                          path starts at the pool's own file.
                        type: string
                      secretKeyRef:
                        description: A key of a Secret in the pool's namespace.
                        properties:
                          key:
                            type: string
                          name:
                            default: ""
                            type: string
                          optional:
                            type: boolean
                        required:
                        - key
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                    x-kubernetes-validations:
                    - message: in a cluster, set only secretKeyRef; file and env are
                        for majordomo agents run
                      rule: has(self.secretKeyRef) && !has(self.file) && !has(self.env)
                  cpu:
                    anyOf:
                    - type: integer
                    - type: string
                    description: CPU of each agent, at least 50m. Default 200m.
                    pattern: ^[+-]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                  env:
                    additionalProperties:
                      type: string
                    description: Further environment variables of each agent.
                    type: object
                  gvc:
                    description: The GVC that runs the workloads.
                    maxLength: 64
                    type: string
                  identity:
                    description: An identity in the GVC for the workloads to act as.
                    type: string
                  image:
                    description: 'The agent''s image, for linux/amd64. Default: the
                      stock inbound agent.'
                    type: string
                  jenkinsURL:
                    description: Jenkins' address as the workloads see it. Managed
                      locations reach only public addresses.
                    type: string
                  location:
                    description: The location to run in. Needed if the GVC has several,
                      or chooses them by a query.
                    type: string
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Memory of each agent, at least 128Mi and at most
                      8Mi for each 1m of CPU. Default 512Mi.
                    pattern: ^[+-]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                  org:
                    description: The org that holds the GVC.
                    maxLength: 64
                    type: string
                  tags:
                    additionalProperties:
                      type: string
                    description: Further tags of each workload, such as cpln/largeDisk.
                    type: object
                  volumeSet:
                    description: A shared volume set to mount in each agent.
                    properties:
                      name:
                        description: A volume set in the GVC, with the file system
                          type shared.
                        type: string
                      path:
                        description: Where it appears in the agent.
                        type: string
                    required:
                    - name
                    - path
                    type: object
                required:
                - apiKey
                - gvc
                - jenkinsURL
                - org
                type: object
                x-kubernetes-validations:
                - message: org and gvc cannot change, or running agents would be left
                    behind; create a new pool and delete this one
                  rule: self.org == oldSelf.org && self.gvc == oldSelf.gvc
              cooldown:
                description: |-
                  Start agents one at a time: the next when the last has connected, or after this long.
                  By default all that are needed start at once.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                type: string
              executors:
                description: Builds that one agent runs at once. 0 switches the pool
                  off. Default 1.
                format: int32
                maximum: 100
                minimum: 0
                type: integer
              idleTimeout:
                description: How long an agent beyond the warm ones may idle. Default
                  3m.
                pattern: ^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$
                type: string
              jenkins:
                description: The Jenkins that the agents join.
                properties:
                  name:
                    description: A Jenkins resource in the pool's namespace.
                    maxLength: 253
                    type: string
                  token:
                    description: That user's API token.
                    properties:
                      env:
                        description: An environment variable, for majordomo agents
                          run.
                        type: string
                      file:
                        description: A file, for majordomo agents run. A relative
                          path starts at the pool's own file.
                        type: string
                      secretKeyRef:
                        description: A key of a Secret in the pool's namespace.
                        properties:
                          key:
                            type: string
                          name:
                            default: ""
                            type: string
                          optional:
                            type: boolean
                        required:
                        - key
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                  url:
                    description: The address of a Jenkins, for majordomo agents run.
                    type: string
                  user:
                    description: An administrator of the Jenkins at url.
                    type: string
                type: object
                x-kubernetes-validations:
                - message: in a cluster, set only name; url, user and token are for
                    majordomo agents run
                  rule: has(self.name) && !has(self.url) && !has(self.user) && !has(self.token)
                - message: a pool cannot move to another Jenkins; create a new pool
                    and delete this one
                  rule: has(self.name) && has(oldSelf.name) && self.name == oldSelf.name
              labels:
                description: Labels of each agent. Jobs select the pool by one of
                  them, or by an expression over them.
                items:
                  type: string
                maxItems: 100
                type: array
              max:
                description: The most agents at one time. Default 50.
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
              pod:
                description: Run agents as pods.
                properties:
                  jenkinsURL:
                    description: 'Jenkins'' address as the pods see it. Default: its
                      Service, or jenkins.url.'
                    type: string
                  namespace:
                    description: |-
                      Where the pods run. Default: the pool's namespace. Another one needs the manager's
                      --agent-namespaces flag.
                    maxLength: 63
                    type: string
                  template:
                    description: |-
                      A pod template, with metadata and spec. The agent runs in the container named jnlp or agent,
                      or else in the first; its image defaults to the stock inbound agent.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-validations:
                - message: namespace cannot change, or running agents would be left
                    behind; create a new pool and delete this one
                  rule: has(self.__namespace__) == has(oldSelf.__namespace__) && (!has(self.__namespace__)
                    || self.__namespace__ == oldSelf.__namespace__)
              priority:
                description: Of the pools that match a build, the highest priority
                  is tried first; then they go by name.
                format: int32
                type: integer
              reuse:
                description: |-
                  Let an agent run further builds until it idles out. Otherwise each build gets a fresh agent.
                  Default false with one executor, true with more.
                type: boolean
              warm:
                description: Idle agents to keep connected, so that builds start at
                  once.
                format: int32
                minimum: 0
                type: integer
            required:
            - jenkins
            type: object
            x-kubernetes-validations:
            - message: set exactly one of pod and controlPlane
              rule: has(self.pod) != has(self.controlPlane)
            - message: the back end cannot change, or running agents would be left
                behind; create a new pool and delete this one
              rule: has(self.pod) == has(oldSelf.pod)
          status:
            default: {}
            description: AgentPoolStatus counts a pool's work and agents.
            properties:
              busy:
                description: Agents that run a build.
                format: int32
                type: integer
              conditions:
                description: Ready and CanGrow.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              idle:
                description: Connected agents that run no build.
                format: int32
                type: integer
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              queued:
                description: Builds that wait for this pool.
                format: int32
                type: integer
              starting:
                description: Agents that have not connected yet.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
