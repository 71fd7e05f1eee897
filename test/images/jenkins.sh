#!/bin/bash
# Starts Jenkins where the official image's scripts are not at hand. It honours the same variables.
set -eo pipefail

[[ $# == 0 || $1 == --* ]] || exec "$@"

words() { xargs -r printf '%s\n' <<<"$1"; }
mapfile -t java_options < <(words "$JAVA_OPTS $JENKINS_JAVA_OPTS")
mapfile -t jenkins_options < <(words "$JENKINS_OPTS")

cp -Rn "$REF/." "$JENKINS_HOME/"
exec java -Duser.home="$JENKINS_HOME" -Dhudson.lifecycle=hudson.lifecycle.ExitLifecycle \
  -Djenkins.model.Jenkins.slaveAgentPort="$JENKINS_SLAVE_AGENT_PORT" "${java_options[@]}" \
  -jar /usr/share/jenkins/jenkins.war "${jenkins_options[@]}" "$@"
