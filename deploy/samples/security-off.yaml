# One node with no TLS and no password: whoever reaches the Service has every right. It cannot be changed later.
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: open
spec:
  version: 8.19.21
  security:
    enabled: false
  nodeSets:
    - name: default
      count: 1
      config:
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
