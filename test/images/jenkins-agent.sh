#!/bin/bash
# Starts an inbound agent where the official image's script is not at hand. It honours the usual variables.
set -eo pipefail

[[ $# != 1 || $1 == -* ]] || exec "$@"

read -ra java_options <<<"${JENKINS_JAVA_OPTS:-$JAVA_OPTS}"
read -ra options <<<"$REMOTING_OPTS"
option() { [[ -z $2 ]] || options+=("$1" "$2"); }
option -url "$JENKINS_URL"
option -secret "$JENKINS_SECRET"
option -name "${JENKINS_NAME:-$JENKINS_AGENT_NAME}"
option -tunnel "$JENKINS_TUNNEL"
option -workDir "$JENKINS_AGENT_WORKDIR"
[[ $JENKINS_WEB_SOCKET != true ]] || options+=(-webSocket)

exec java "${java_options[@]}" -jar "${JENKINS_AGENT_FILE:-/usr/share/jenkins/agent.jar}" "${options[@]}" "$@"
