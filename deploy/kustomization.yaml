# Drover for every namespace, with the CRD. Deleting the CRD deletes every cluster, so never `kubectl delete -k` this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd.yaml
  - operator.yaml
patches:
  - patch: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: elasticsearches.elasticsearch.k8s.elastic.co
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          kustomize.toolkit.fluxcd.io/prune: disabled
