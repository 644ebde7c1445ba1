# Three nodes with every role, TLS and a password, small enough for a laptop.
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: quickstart
spec:
  version: 8.19.21
  nodeSets:
    - name: default
      count: 3
      config:
        # Neither setting is for production. The first spares raising vm.max_map_count on the host, and the second
        # lets shards onto volumes that share a well-filled disk with it.
        node.store.allow_mmap: false
        cluster.routing.allocation.disk.threshold_enabled: false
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
