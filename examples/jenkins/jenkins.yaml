# A Jenkins with one Pipeline, which runs on a pod of its own. `make demo` applies this file.
# Edit the ConfigMap and apply it again: the change is live within a second.
apiVersion: v1
kind: ConfigMap
metadata:
  name: example
data:
  jenkins.yaml: |
    jenkins:
      systemMessage: This Jenkins was made from examples/jenkins/jenkins.yaml.
    jobs:
      - script: |
          pipelineJob('hello') {
            definition {
              cps {
                sandbox()
                script('''
                  podTemplate(showRawYaml: false) {
                    node(POD_LABEL) {
                      stage('Greet') {
                        sh 'echo "Hello from the pod $(cat /etc/hostname)"'
                      }
                    }
                  }
                '''.stripIndent())
              }
            }
          }
---
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata:
  name: example
spec:
  master:
    image: jenkins/jenkins:lts
  configurationAsCode:
    configurations:
      - name: example
