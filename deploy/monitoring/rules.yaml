# Prometheus alert rules. Each aggregates the scrape's labels away, so that a new leader resets none.
groups:
  - name: majordomo
    rules:
      - alert: MajordomoManagerDown
        expr: absent(majordomo_jenkins_resources)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No manager leads, or none is scraped
          description: A lost Jenkins pod will not come back. See the manager's Deployment and its log.

      - alert: JenkinsDown
        expr: max by (namespace, jenkins) (majordomo_jenkins_available) == 0 unless on (namespace, jenkins) majordomo_jenkins_suspended == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Jenkins does not serve
          description: &status "For the cause, run: majordomo status {{ $labels.jenkins }} --namespace {{ $labels.namespace }}"

      - alert: JenkinsChangeStalled
        expr: max by (namespace, jenkins) (majordomo_jenkins_stalled) == 1 and on (namespace, jenkins) majordomo_jenkins_available == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Jenkins serves, but a change to it needs a person
          description: *status

      - alert: JenkinsNotReady
        expr: |
          max by (namespace, jenkins) (majordomo_jenkins_ready) == 0
            and on (namespace, jenkins) majordomo_jenkins_available == 1
            and on (namespace, jenkins) majordomo_jenkins_stalled == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Jenkins serves, but a change to it has been under way for an hour
          description: *status

      - alert: JenkinsBackupFailing
        expr: max by (namespace, jenkins) (majordomo_jenkins_backed_up) == 0 unless on (namespace, jenkins) majordomo_jenkins_suspended == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: New builds would be lost with the pod
          description: *status

      # Age alone is no fault: an idle Jenkins has nothing new to save.
      - alert: JenkinsBackupOld
        expr: |
          time() - max by (namespace, jenkins) (majordomo_jenkins_last_snapshot_timestamp_seconds) > 6 * 3600
            and on (namespace, jenkins) majordomo_jenkins_backed_up == 0
            unless on (namespace, jenkins) majordomo_jenkins_suspended == 1
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: Backups fail, and the last good one is over six hours old
          description: *status

      - alert: JenkinsSecurityWarnings
        expr: max by (namespace, jenkins) (majordomo_jenkins_security_warnings) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The core or a plugin has a security warning
          description: *status

      - alert: JenkinsSeedJobFailing
        expr: max by (namespace, jenkins) (majordomo_jenkins_seeded) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A seed job fails, so jobs may be out of date
          description: *status

      - alert: JenkinsSlowStart
        expr: sum by (namespace, jenkins) (max by (namespace, jenkins, step) (majordomo_jenkins_start_step_seconds)) > 600
        labels: {severity: info}
        annotations:
          summary: The last start took over ten minutes
          description: majordomo_jenkins_start_step_seconds shows which step was slow.

      - alert: AgentPoolNotReady
        expr: max by (namespace, pool) (majordomo_pool_ready) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An agent pool cannot start agents
          description: &pool "For the cause, run: kubectl describe agentpool {{ $labels.pool }} --namespace {{ $labels.namespace }}"

      - alert: AgentPoolQueueSlow
        expr: max by (namespace, pool) (majordomo_pool_queue_wait_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A build has waited over 15 minutes for an agent
          description: *pool

      - alert: MajordomoNotificationsLost
        expr: sum by (channel) (increase(majordomo_notifications_total{result!="sent"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Notifications were not delivered
          description: "For the cause, run: kubectl get events --all-namespaces --field-selector reason=NotificationFailed"
