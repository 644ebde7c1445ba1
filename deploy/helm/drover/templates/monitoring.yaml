{{- if .Values.monitoring.enabled }}
{{- $labels := merge (dict "app.kubernetes.io/name" "drover") .Values.monitoring.labels }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: drover
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: drover
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: metrics
      honorLabels: true # a cluster's namespace is not the operator's
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: drover
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
{{- $runbook := printf "runbook_url: %s/" (.Values.monitoring.docsURL | default "docs" | trimSuffix "/") }}
spec: {{- .Files.Get "files/alerts.yaml" | replace "runbook_url: docs/" $runbook | fromYaml | toYaml | nindent 2 }}
{{- end }}
