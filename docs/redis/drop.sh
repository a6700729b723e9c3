#!/usr/bin/env bash
# The --drop command of a rollout: deletes from each node the keys that it no longer owns.
# It lists the nodes, not the live keys, so that it finds tombstones and stray copies too.
source "$(dirname "$0")/common.sh"

for node in "${!address[@]}"; do
  redis "$node" --scan | berth locate "$to" --json |
    jq -r --arg node "$node" '.results[] | select(.nodes | index([$node]) | not) | "DEL \(.key | @json)"' | send "$node" > /dev/null
done
