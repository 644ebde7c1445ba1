# Drover in drover-system, for the namespaces search and logs, with Roles only. All three must exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../namespaced
  - search
  - logs
patches:
  - target:
      kind: Deployment
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/args
        value: [run, "--namespaces=search,logs"]
