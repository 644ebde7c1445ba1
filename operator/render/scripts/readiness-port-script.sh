#!/usr/bin/env bash
# Succeeds if the engine's readiness port is open (Elasticsearch 8.2 and later). For a probe of the user's own.
host=127.0.0.1
[[ ${POD_IP:-} == *:* ]] && host=::1
: <"/dev/tcp/$host/8080"
