# An Argo CD Application for a folder that has autoscale-hpa.yaml. Self-healing undoes no scaling, because the counts and
# grown sizes are in objects that Drover makes. So keep the NodeSetScale out of Git.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: logs
  namespace: argocd
spec:
  project: default
  source: {repoURL: "https://git.example.com/search.git", targetRevision: main, path: logs}
  destination: {server: "https://kubernetes.default.svc", namespace: search}
  syncPolicy:
    automated: {selfHeal: true}
    syncOptions: [ServerSideApply=true]
