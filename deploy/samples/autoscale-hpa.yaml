# Data nodes that follow their CPU, on disks that grow by themselves. The HPA needs metrics-server.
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
      scale:
        min: 3
        max: 9
        storage: {max: 1Ti}
      config:
        node.roles: [data, ingest]
      resources:
        requests: {cpu: 2}
        limits: {memory: 8Gi}
      volumeClaimTemplates:
        - metadata: {name: elasticsearch-data}
          spec:
            resources:
              requests: {storage: 100Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: logs-data
spec:
  scaleTargetRef: {apiVersion: drover.operator/v1, kind: NodeSetScale, name: logs-es-data}
  minReplicas: 3
  maxReplicas: 9
  metrics:
    # This leaves sidecars out. Memory is no signal, because a JVM keeps its heap whatever its load.
    - type: ContainerResource
      containerResource:
        name: cpu
        container: elasticsearch
        target: {type: Utilization, averageUtilization: 60}
  # Moving shards takes time and CPU itself, so each step gets time to show its effect before the next.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 2, periodSeconds: 900}]
    scaleDown:
      stabilizationWindowSeconds: 3600
      policies: [{type: Pods, value: 1, periodSeconds: 1800}]
