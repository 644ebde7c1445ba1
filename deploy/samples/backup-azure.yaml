# Nightly backups to Azure Blob Storage. Make the Secret first:
#   kubectl create secret generic backup-keys --from-file=azure.client.default.account \
#     --from-file=azure.client.default.key
# Elasticsearch 7 and OpenSearch need an image with the plugin repository-azure.
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: logs
spec:
  version: 8.19.21
  backup:
    repository: {type: azure, settings: {container: my-backups, base_path: logs}}
    schedule: "0 3 * * *"
    retention: {keep: 14}
  secureSettings:
    - secretName: backup-keys
  nodeSets:
    - name: default
      count: 3
      config:
        node.store.allow_mmap: false # or raise vm.max_map_count on the hosts
