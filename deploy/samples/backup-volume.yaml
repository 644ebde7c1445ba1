# Nightly backups to a volume that every master and data node mounts. Make the claim `snapshots` first, with the access
# mode ReadWriteMany, on storage that does not fail together with the data volumes.
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: logs
spec:
  version: 8.19.21
  backup:
    repository: {type: fs, settings: {location: /snapshots/logs}}
    schedule: "0 3 * * *"
    retention: {keep: 14}
  nodeSets:
    - name: default
      count: 3
      config:
        node.store.allow_mmap: false # or raise vm.max_map_count on the hosts
        path.repo: [/snapshots]
      podTemplate:
        spec:
          containers:
            - name: elasticsearch
              volumeMounts:
                - {name: snapshots, mountPath: /snapshots}
          volumes:
            - name: snapshots
              persistentVolumeClaim: {claimName: snapshots}
