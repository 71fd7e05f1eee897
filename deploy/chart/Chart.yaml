apiVersion: v2
# The Jenkins Operator's name. It is part of the Deployment's selector, which an upgrade cannot change.
name: jenkins-operator
description: Majordomo runs Jenkins and its build agents on Kubernetes, and upgrades the Jenkins Operator in place.
type: application
version: 1.0.0
appVersion: 1.0.0
kubeVersion: ">=1.29.0-0"
keywords: [jenkins, ci, operator]
annotations:
  # The manager's image, without its tag. `make release IMAGE=...` writes yours here.
  jenkins.io/image: localhost/majordomo/manager
