# Lets the Drover in drover-system manage one more namespace. An overlay sets `namespace`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - access.yaml
