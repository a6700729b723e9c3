#!/usr/bin/env bash
# The --copy command for a partitioned set, whose nodes keep partition N in Redis database N.
# Each line of standard input is a partition that moves in this step.
source "$(dirname "$0")/common.sh"
same_partitions

jq -r '.from[] as $source | "\(.partition) \($source) \((.to - [$source])[])"' | while read -r database source target; do
  redis "$source" --scan --no-raw | copy "$source" "$target"
done
