# Three OpenSearch nodes with every role, TLS and a password. Secrets, Services, the container and the user `elastic`
# have the same names as for Elasticsearch.
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: opensearch
spec:
  distribution: opensearch
  version: 3.5.0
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
                - name: OPENSEARCH_JAVA_OPTS
                  value: -Xms256m -Xmx256m
              resources:
                requests:
                  memory: 512Mi
