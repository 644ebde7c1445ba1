# Nightly backups to S3. Make the Secret first:
#   kubectl create secret generic backup-keys --from-file=s3.client.default.access_key \
#     --from-file=s3.client.default.secret_key
# Elasticsearch 7 and OpenSearch need an image with the plugin repository-s3.
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: logs
spec:
  version: 8.19.21
  backup:
    repository: {type: s3, settings: {bucket: my-backups, base_path: logs}}
    schedule: "0 3 * * *"
    retention: {keep: 14}
  secureSettings:
    - secretName: backup-keys
  nodeSets:
    - name: default
      count: 3
      config:
        node.store.allow_mmap: false # or raise vm.max_map_count on the hosts
        s3.client.default.region: eu-west-1
