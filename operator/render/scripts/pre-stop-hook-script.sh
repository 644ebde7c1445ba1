#!/usr/bin/env bash
# Keeps the engine serving until Services have stopped sending requests to this pod.
seconds=${PRE_STOP_ADDITIONAL_WAIT_SECONDS:-5}
[[ $seconds =~ ^[0-9]+$ ]] || seconds=5
exec sleep "$seconds"
