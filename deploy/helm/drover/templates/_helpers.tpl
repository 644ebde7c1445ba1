{{/* Names are fixed, so that a second release cannot be given a namespace that the first one manages. */}}
{{- define "drover.labels" -}}
labels:
    app.kubernetes.io/name: drover
{{- end }}

{{/* Takes kind, name, home (the operator's namespace) and, for a Role, namespace. */}}
{{- define "drover.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  {{ include "drover.labels" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: drover
    namespace: {{ .home | quote }}
{{- end }}

{{- define "drover.namespacedRules" }}
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches] # patch is for the bucket label, and an annotation for ECK's Kibana
    verbs: [get, list, watch, patch]
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches/status]
    verbs: [patch]
  # Some clusters ask for this before they accept an owner reference with blockOwnerDeletion.
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches/finalizers]
    verbs: [update]
  - apiGroups: [drover.operator]
    resources: [nodesetscales]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [drover.operator]
    resources: [nodesetscales/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [statefulsets, deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services, secrets, configmaps] # becoming an object's owner takes the right to delete it
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods] # create is for dry runs only, and patch copies Node labels
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods/log] # so that the status can quote the error of a container that keeps exiting
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices] # so that a moved cluster's old Services lead to its new pods
    verbs: [create, patch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
{{- end }}

{{- define "drover.nodeRules" }}
  - apiGroups: [""]
    resources: [nodes] # for their labels and taints, and to see that a local volume's is gone
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get]
{{- end }}
