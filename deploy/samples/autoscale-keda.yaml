# Data nodes that follow the rate of searches, with at least five by day. It needs KEDA, and Prometheus with
# elasticsearch_exporter.
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: logs
spec:
  version: 8.19.21
  nodeSets:
    - name: master
      count: 3
      config:
        node.roles: [master]
    - name: data
      scale: {min: 3, max: 9}
      config:
        node.roles: [data, ingest]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: logs-data
spec:
  scaleTargetRef: {apiVersion: drover.operator/v1, kind: NodeSetScale, name: logs-es-data}
  minReplicaCount: 3 # KEDA's default is 0, which Drover would take as scale.min.
  maxReplicaCount: 9
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: sum(rate(elasticsearch_indices_search_query_total{cluster="logs"}[10m]))
        threshold: "500" # Each pod is to serve this many queries a second.
    - type: cron
      metadata: {timezone: Etc/UTC, start: 0 6 * * 1-5, end: 0 20 * * 1-5, desiredReplicas: "5"}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 600
          policies: [{type: Pods, value: 2, periodSeconds: 900}]
        scaleDown:
          stabilizationWindowSeconds: 3600
          policies: [{type: Pods, value: 1, periodSeconds: 1800}]
