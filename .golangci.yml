version: "2"

run:
  allow-serial-runners: true

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      # ST1005 would refuse messages that start with a name, such as Jenkins or Secret.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]
    depguard:
      # Imports point down only: cmd; then cli, controller and supervisor; then the domain packages; then api.
      rules:
        api:
          files: ["**/api/**", "!$test"]
          deny:
            - {pkg: majordomo/internal, desc: api is the lowest layer}
        domain:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/controller/**", "!**/internal/supervisor/**", "!$test"]
          deny:
            - {pkg: majordomo/internal/cli, desc: domain packages lie below the command line}
            - {pkg: majordomo/internal/controller, desc: domain packages lie below the controllers}
            - {pkg: majordomo/internal/supervisor, desc: domain packages lie below the supervisor}
        without-kubernetes:
          files: ["**/internal/plugins/**", "**/internal/backup/**", "!$test"]
          deny:
            - {pkg: k8s.io/, desc: plugins and backup work without Kubernetes}
            - {pkg: sigs.k8s.io/controller-runtime, desc: plugins and backup work without Kubernetes}
            - {pkg: majordomo/api, desc: plugins and backup work without Kubernetes}
        product:
          files: ["**/api/**", "**/cmd/**", "**/internal/**", "!$test"]
          deny:
            - {pkg: majordomo/test, desc: stand-ins and test helpers never ship}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
