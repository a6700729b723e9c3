#!/usr/bin/env bash
# The --drop command that goes with copy-partitions.sh.
source "$(dirname "$0")/common.sh"
same_partitions

jq -r '"\(.partition) \(.drop[])"' | while read -r database node; do
  redis "$node" FLUSHDB > /dev/null
done
