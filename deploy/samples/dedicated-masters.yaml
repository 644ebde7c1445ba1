# Three dedicated masters and two data nodes. The heaps and volumes are sized for a trial.
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: dedicated
spec:
  version: 8.19.21
  updateStrategy:
    changeBudget:
      maxSurge: 1
      maxUnavailable: 1
  nodeSets:
    - name: master
      count: 3
      config:
        node.roles: [master]
        node.store.allow_mmap: false
      podTemplate:
        spec:
          containers:
            - name: elasticsearch
              env:
                - name: ES_JAVA_OPTS
                  value: -Xms256m -Xmx256m
              resources:
                requests:
                  memory: 512Mi
    - name: data
      count: 2
      config:
        node.roles: [data, ingest]
        node.store.allow_mmap: false
      podTemplate:
        spec:
          containers:
            - name: elasticsearch
              env:
                - name: ES_JAVA_OPTS
                  value: -Xms256m -Xmx256m
              resources:
                requests:
                  memory: 512Mi
      volumeClaimTemplates:
        - metadata:
            name: elasticsearch-data
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests:
                storage: 5Gi
