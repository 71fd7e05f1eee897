- {group: test.example.com, version: v1, kind: Absent, role: steps}
- group: test.example.com
  version: v1
  kind: Sample
  role: /opt/ansible/roles/steps
  runTimeout: 3m
  maxRunnerArtifacts: 2
  blacklist: [{version: v1, kind: Secret}]
  finalizer: {name: test.example.com/cleanup, role: cleanup}
- group: test.example.com
  version: v1
  kind: Chosen
  role: steps
  runTimeout: 5s
  selector: {matchLabels: {chosen: "yes"}}
  finalizer: {name: test.example.com/cleanup, role: cleanup}
