#!/usr/bin/env bash
# Waits while the resource's annotation lists this pod as suspended.
while grep -qsxF "$POD_NAME" /mnt/elastic-internal/startup/suspended_pods.txt; do
    echo "this pod is suspended by the annotation eck.k8s.elastic.co/suspend"
    sleep 5
done
