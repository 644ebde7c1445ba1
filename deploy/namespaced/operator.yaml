# Written by "make manifests". Change the Helm chart, or deploy/crd.yaml.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drover
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drover
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
rules:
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drover-leader-election
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drover
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: drover
subjects:
  - kind: ServiceAccount
    name: drover
    namespace: "drover-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drover-leader-election
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: drover-leader-election
subjects:
  - kind: ServiceAccount
    name: drover
    namespace: "drover-system"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drover
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: drover
  template:
    metadata:
      labels:
        app.kubernetes.io/name: drover
    spec:
      serviceAccountName: drover
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: drover
          image: docker.io/library/drover:0.2.0
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --namespaces=drover-system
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
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
