# One node, so that the engine's image is pulled once. Drover's pod anti-affinity is a preference, so all pods fit.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
