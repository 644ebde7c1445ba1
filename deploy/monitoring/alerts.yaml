# Prometheus rules. They expect the job `drover`, scraped with honor_labels. `max by` hides which replica reports.
# Each runbook_url is a path in Drover's source tree. docs/monitoring.md shows how to turn it into a link.
groups:
  - name: drover
    rules:
      - alert: DroverDown
        expr: absent(up{job="drover"} == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverdown
          summary: No Drover replica answers. Clusters keep running, but no edit or certificate renewal is carried out.
      - alert: DroverBucketsUnserved
        expr: sum by (namespace) (drover_buckets) < 64
        for: 10m
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverbucketsunserved
          summary: The Drover in {{ $labels.namespace }} acts on only {{ $value }} of 64 buckets. Read its log.
      - alert: DroverClusterRed
        expr: max by (namespace, name) (drover_cluster_health{health="red"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          runbook_url: docs/troubleshooting.md#droverclusterred
          summary: "{{ $labels.namespace }}/{{ $labels.name }} is red: a primary shard is not active."
      - alert: DroverClusterUnreachable
        expr: |
          max by (namespace, name) (drover_cluster_health{health="unknown"}) == 1
          and max by (namespace, name) (drover_cluster_pods_wanted) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          runbook_url: docs/troubleshooting.md#droverclusterunreachable
          summary: No elected master of {{ $labels.namespace }}/{{ $labels.name }} answers.
      - alert: DroverClusterYellow
        expr: max by (namespace, name) (drover_cluster_health{health="yellow"}) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverclusteryellow
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has lacked a replica for an hour."
      - alert: DroverClusterStalled
        expr: max by (namespace, name, phase) (drover_cluster_phase{phase=~"Stalled|Invalid"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverclusterstalled
          summary: >-
            {{ $labels.namespace }}/{{ $labels.name }} is {{ $labels.phase }}.
            `drover status {{ $labels.name }} -n {{ $labels.namespace }}` says what to do.
      - alert: DroverClusterLeftAlone
        expr: max by (namespace, name) (drover_cluster_left_alone) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverclusterleftalone
          summary: >-
            Drover carries out no edit of {{ $labels.namespace }}/{{ $labels.name }}.
            `drover status {{ $labels.name }} -n {{ $labels.namespace }}` says why.
      - alert: DroverClusterWaiting
        expr: |
          time() - max by (namespace, name, reason) (drover_cluster_blocked_since_timestamp_seconds{reason!="Paused"}) > 3600
          unless on (namespace, name) drover_cluster_phase{phase=~"Stalled|Invalid"} == 1
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverclusterwaiting
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has made no progress for an hour: {{ $labels.reason }}."
      - alert: DroverCertificateExpiring
        expr: max by (namespace, name) (drover_cluster_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#drovercertificateexpiring
          summary: A certificate of {{ $labels.namespace }}/{{ $labels.name }} expires within 14 days.
      - alert: DroverBackupOverdue
        expr: max by (namespace, name) (drover_cluster_backup_overdue) == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          runbook_url: docs/troubleshooting.md#droverbackupoverdue
          summary: >-
            {{ $labels.namespace }}/{{ $labels.name }} has missed a scheduled snapshot.
            `drover status {{ $labels.name }} -n {{ $labels.namespace }}` says why.
      - alert: DroverBackupFailing
        expr: max by (namespace, name) (drover_cluster_backup_healthy) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverbackupfailing
          summary: The backups of {{ $labels.namespace }}/{{ $labels.name }} do not work. Its condition BackupHealthy says why.
      - alert: DroverDiskFilling
        expr: |
          max by (namespace, name, pod) (1 - drover_pod_disk_available_bytes / drover_pod_disk_total_bytes) > 0.8
          and max by (namespace, name, pod) (drover_pod_disk_available_bytes) < 400 * 2^30
        for: 30m
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverdiskfilling
          summary: The disk of {{ $labels.namespace }}/{{ $labels.pod }} is over 80% full. At 85% it takes no more shards.
      - alert: DroverDiskCannotGrow
        expr: max by (namespace, name) (drover_cluster_disk_pressure) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          runbook_url: docs/troubleshooting.md#droverdiskcannotgrow
          summary: A disk of {{ $labels.namespace }}/{{ $labels.name }} is filling and cannot grow. Its condition DiskPressure says why.
      - alert: DroverScalingLimited
        expr: max by (namespace, name) (drover_cluster_scaling_limited) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          runbook_url: docs/troubleshooting.md#droverscalinglimited
          summary: A group of {{ $labels.namespace }}/{{ $labels.name }} does not follow its NodeSetScale. Its condition ScalingLimited says why.
