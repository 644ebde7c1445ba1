apiVersion: v1
kind: ServiceAccount
metadata:
  name: drover
  namespace: {{ .Release.Namespace | quote }}
  {{ include "drover.labels" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drover-leader-election
  namespace: {{ .Release.Namespace | quote }}
  {{ include "drover.labels" . }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
{{ include "drover.binding" (dict "kind" "Role" "name" "drover-leader-election" "namespace" .Release.Namespace "home" .Release.Namespace) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drover
  namespace: {{ .Release.Namespace | quote }}
  {{ include "drover.labels" . }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: drover
  template:
    metadata:
      labels:
        app.kubernetes.io/name: drover
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: drover
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      {{- range $key := list "nodeSelector" "tolerations" "affinity" "imagePullSecrets" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: drover
          image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            {{- if .Values.optIn }}
            - --opt-in
            {{- end }}
            {{- if ne .Values.logFormat "text" }}
            - --log-format={{ .Values.logFormat }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 1
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
