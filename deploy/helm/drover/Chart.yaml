apiVersion: v2
name: drover
description: A Kubernetes operator for Elasticsearch and OpenSearch
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
