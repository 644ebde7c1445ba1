# For `promtool test rules`: each alert fires for the cluster that has its fault, and not for the one beside it.
rule_files: [../../deploy/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="drover"}', values: 1x30 0x90}
      - {series: 'drover_buckets{namespace="ops",pod="a"}', values: 32x120}
      - {series: 'drover_buckets{namespace="ops",pod="b"}', values: 32x30 0x90}
      - {series: 'drover_cluster_health{namespace="n",name="red",health="red"}', values: 1x120}
      - {series: 'drover_cluster_health{namespace="n",name="yellow",health="red"}', values: 0x120}
      - {series: 'drover_cluster_health{namespace="n",name="yellow",health="yellow"}', values: 1x120}
      - {series: 'drover_cluster_health{namespace="n",name="silent",health="unknown"}', values: 1x120}
      - {series: 'drover_cluster_pods_wanted{namespace="n",name="silent"}', values: 3x120}
      - {series: 'drover_cluster_health{namespace="n",name="asleep",health="unknown"}', values: 1x120}
      - {series: 'drover_cluster_pods_wanted{namespace="n",name="asleep"}', values: 0x120}
      - {series: 'drover_cluster_phase{namespace="n",name="stalled",phase="Stalled"}', values: 1x120}
      - {series: 'drover_cluster_phase{namespace="n",name="waiting",phase="Stalled"}', values: 0x120}
      - {series: 'drover_cluster_blocked_since_timestamp_seconds{namespace="n",name="stalled",reason="Data"}', values: 0x120}
      - {series: 'drover_cluster_blocked_since_timestamp_seconds{namespace="n",name="waiting",reason="Shards"}', values: 0x120}
      - {series: 'drover_cluster_blocked_since_timestamp_seconds{namespace="n",name="paused",reason="Paused"}', values: 0x120}
      - {series: 'drover_cluster_certificate_expiry_timestamp_seconds{namespace="n",name="old"}', values: 86400x120}
      - {series: 'drover_cluster_certificate_expiry_timestamp_seconds{namespace="n",name="new"}', values: 8640000x120}
      - {series: 'drover_cluster_left_alone{namespace="n",name="alone"}', values: 1x120}
      - {series: 'drover_cluster_left_alone{namespace="n",name="new"}', values: 0x120}
      - {series: 'drover_cluster_backup_overdue{namespace="n",name="late"}', values: 0x30 1x90}
      - {series: 'drover_cluster_backup_overdue{namespace="n",name="new"}', values: 0x120}
      - {series: 'drover_cluster_backup_healthy{namespace="n",name="late"}', values: 0x120}
      - {series: 'drover_cluster_backup_healthy{namespace="n",name="new"}', values: 1x120}
      - {series: 'drover_pod_disk_total_bytes{namespace="n",name="full",pod="a"}', values: 100x120}
      - {series: 'drover_pod_disk_available_bytes{namespace="n",name="full",pod="a"}', values: 15x120}
      - {series: 'drover_pod_disk_total_bytes{namespace="n",name="new",pod="b"}', values: 100x120}
      - {series: 'drover_pod_disk_available_bytes{namespace="n",name="new",pod="b"}', values: 50x120}
      - {series: 'drover_cluster_disk_pressure{namespace="n",name="full"}', values: 0x30 1x90}
      - {series: 'drover_cluster_disk_pressure{namespace="n",name="new"}', values: 0x120}
      - {series: 'drover_cluster_scaling_limited{namespace="n",name="held"}', values: 1x120}
      - {series: 'drover_cluster_scaling_limited{namespace="n",name="new"}', values: 0x120}
    alert_rule_test:
      - alertname: DroverClusterRed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", name: red}
            exp_annotations:
              runbook_url: docs/troubleshooting.md#droverclusterred
              summary: "n/red is red: a primary shard is not active."
    promql_expr_test:
      - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="DroverClusterRed",name="red"}', value: 1}
          - {labels: '{alertname="DroverClusterUnreachable",name="silent"}', value: 1}
          - {labels: '{alertname="DroverClusterStalled",name="stalled"}', value: 1}
          - {labels: '{alertname="DroverClusterLeftAlone",name="alone"}', value: 1}
      - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="DroverDown"}', value: 1}
          - {labels: '{alertname="DroverBucketsUnserved"}', value: 1}
          - {labels: '{alertname="DroverClusterRed",name="red"}', value: 1}
          - {labels: '{alertname="DroverClusterUnreachable",name="silent"}', value: 1}
          - {labels: '{alertname="DroverClusterYellow",name="yellow"}', value: 1}
          - {labels: '{alertname="DroverClusterStalled",name="stalled"}', value: 1}
          - {labels: '{alertname="DroverClusterLeftAlone",name="alone"}', value: 1}
          - {labels: '{alertname="DroverClusterWaiting",name="waiting"}', value: 1}
          - {labels: '{alertname="DroverCertificateExpiring",name="old"}', value: 1}
          - {labels: '{alertname="DroverBackupOverdue",name="late"}', value: 1}
          - {labels: '{alertname="DroverBackupFailing",name="late"}', value: 1}
          - {labels: '{alertname="DroverDiskFilling",name="full"}', value: 1}
          - {labels: '{alertname="DroverDiskCannotGrow",name="full"}', value: 1}
          - {labels: '{alertname="DroverScalingLimited",name="held"}', value: 1}
