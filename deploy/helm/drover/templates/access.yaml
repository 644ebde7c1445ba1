{{- $home := .Release.Namespace }}
{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drover
  namespace: {{ . | quote }}
  {{ include "drover.labels" . }}
rules:
  {{- include "drover.namespacedRules" . }}
---
{{ include "drover.binding" (dict "kind" "Role" "name" "drover" "namespace" . "home" $home) }}
{{- end }}
{{- if or .Values.readNodes (not .Values.namespaces) }}
{{- $name := empty .Values.namespaces | ternary "drover" (printf "drover-nodes-%s" $home) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  {{ include "drover.labels" . }}
rules:
  {{- if not .Values.namespaces }}
  {{- include "drover.namespacedRules" . }}
  {{- end }}
  {{- include "drover.nodeRules" . }}
---
{{ include "drover.binding" (dict "kind" "ClusterRole" "name" $name "home" $home) }}
{{- end }}
