rule_files: [../chart/monitoring/rules.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy fleet with a short restart, a suspended Jenkins and an old snapshot raises nothing
    interval: 1m
    input_series:
      - {series: majordomo_jenkins_resources, values: 2+0x600}
      - {series: 'majordomo_jenkins_available{namespace="ci",jenkins="a"}', values: 1+0x590 0+0x9}
      - {series: 'majordomo_jenkins_ready{namespace="ci",jenkins="a"}', values: 1+0x570 0+0x29}
      - {series: 'majordomo_jenkins_stalled{namespace="ci",jenkins="a"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_suspended{namespace="ci",jenkins="a"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_backed_up{namespace="ci",jenkins="a"}', values: 1+0x600}
      - {series: 'majordomo_jenkins_seeded{namespace="ci",jenkins="a"}', values: 1+0x600}
      - {series: 'majordomo_jenkins_last_snapshot_timestamp_seconds{namespace="ci",jenkins="a"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_security_warnings{namespace="ci",jenkins="a"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_start_step_seconds{namespace="ci",jenkins="a",step="jvm"}', values: 20+0x600}
      - {series: 'majordomo_jenkins_available{namespace="ci",jenkins="b"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_backed_up{namespace="ci",jenkins="b"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_suspended{namespace="ci",jenkins="b"}', values: 1+0x600}
      - {series: 'majordomo_pool_ready{namespace="ci",pool="p"}', values: 1+0x600}
      - {series: 'majordomo_pool_queue_wait_seconds{namespace="ci",pool="p"}', values: 30+0x600}
      - {series: 'majordomo_notifications_total{channel="slack",result="sent"}', values: 0+1x600}
      - {series: 'majordomo_notifications_total{channel="slack",result="failed"}', values: 3+0x600}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 10h, exp_samples: []}

  - name: each fault raises its own alert
    interval: 1m
    input_series:
      - {series: 'majordomo_jenkins_available{namespace="ci",jenkins="down"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_stalled{namespace="ci",jenkins="down"}', values: 1+0x600}
      - {series: 'majordomo_jenkins_available{namespace="ci",jenkins="stalled"}', values: 1+0x600}
      - {series: 'majordomo_jenkins_ready{namespace="ci",jenkins="stalled"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_stalled{namespace="ci",jenkins="stalled"}', values: 1+0x600}
      - {series: 'majordomo_jenkins_available{namespace="ci",jenkins="busy"}', values: 1+0x600}
      - {series: 'majordomo_jenkins_ready{namespace="ci",jenkins="busy"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_stalled{namespace="ci",jenkins="busy"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_backed_up{namespace="ci",jenkins="a"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_last_snapshot_timestamp_seconds{namespace="ci",jenkins="a"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_seeded{namespace="ci",jenkins="a"}', values: 0+0x600}
      - {series: 'majordomo_jenkins_security_warnings{namespace="ci",jenkins="a"}', values: 2+0x600}
      - {series: 'majordomo_jenkins_start_step_seconds{namespace="ci",jenkins="a",step="jvm"}', values: 301+0x600}
      - {series: 'majordomo_jenkins_start_step_seconds{namespace="ci",jenkins="a",step="restore"}', values: 300+0x600}
      - {series: 'majordomo_pool_ready{namespace="ci",pool="p"}', values: 0+0x600}
      - {series: 'majordomo_pool_queue_wait_seconds{namespace="ci",pool="p"}', values: 0+60x600}
      - {series: 'majordomo_notifications_total{channel="slack",result="failed"}', values: 0+0x590 1+0x9}
    promql_expr_test:
      - expr: count by (alertname, jenkins, pool, channel) (ALERTS{alertstate="firing"})
        eval_time: 10h
        exp_samples:
          - {labels: '{alertname="MajordomoManagerDown"}', value: 1}
          - {labels: '{alertname="JenkinsDown",jenkins="down"}', value: 1}
          - {labels: '{alertname="JenkinsChangeStalled",jenkins="stalled"}', value: 1}
          - {labels: '{alertname="JenkinsNotReady",jenkins="busy"}', value: 1}
          - {labels: '{alertname="JenkinsBackupFailing",jenkins="a"}', value: 1}
          - {labels: '{alertname="JenkinsBackupOld",jenkins="a"}', value: 1}
          - {labels: '{alertname="JenkinsSeedJobFailing",jenkins="a"}', value: 1}
          - {labels: '{alertname="JenkinsSecurityWarnings",jenkins="a"}', value: 1}
          - {labels: '{alertname="JenkinsSlowStart",jenkins="a"}', value: 1}
          - {labels: '{alertname="AgentPoolNotReady",pool="p"}', value: 1}
          - {labels: '{alertname="AgentPoolQueueSlow",pool="p"}', value: 1}
          - {labels: '{alertname="MajordomoNotificationsLost",channel="slack"}', value: 1}
    alert_rule_test:
      - {alertname: JenkinsBackupOld, eval_time: 6h, exp_alerts: []}

  - name: a new leader does not put an alert off
    interval: 1m
    input_series:
      - {series: 'majordomo_jenkins_available{namespace="ci",jenkins="a",pod="first"}', values: 0+0x5 stale}
      - {series: 'majordomo_jenkins_available{namespace="ci",jenkins="a",pod="second"}', values: _x6 0+0x9}
    alert_rule_test:
      - alertname: JenkinsDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {namespace: ci, jenkins: a, severity: critical}
            exp_annotations:
              summary: Jenkins does not serve
              description: "For the cause, run: majordomo status a --namespace ci"
