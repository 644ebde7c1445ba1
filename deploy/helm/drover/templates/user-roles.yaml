{{- if or .Values.installCRD (not .Values.namespaces) }}
# Kubernetes adds these two to its own roles view, edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drover-view
  {{ include "drover.labels" . }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches]
    verbs: [get, list, watch]
  - apiGroups: [drover.operator]
    resources: [nodesetscales, nodesetscales/scale]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drover-edit
  {{ include "drover.labels" . }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches] # not their status, which holds the journal
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [drover.operator]
    resources: [nodesetscales, nodesetscales/scale]
    verbs: [get, list, watch, update, patch, delete]
{{- end }}
