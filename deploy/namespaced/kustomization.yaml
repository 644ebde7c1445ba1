# Drover for the namespace that it runs in, with Roles only and without the CRD. An overlay sets `namespace`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - operator.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: drover
        namespace: drover-system
      spec:
        template:
          spec:
            containers:
              - name: drover
                args: [run, --namespaces=$(OWN_NAMESPACE)]
                env:
                  - name: OWN_NAMESPACE
                    valueFrom:
                      fieldRef:
                        fieldPath: metadata.namespace
