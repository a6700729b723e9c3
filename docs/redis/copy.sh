#!/usr/bin/env bash
# The --copy command of a rollout: brings the keys of one range to their new owners.
source "$(dirname "$0")/common.sh"

for node in "${!address[@]}"; do redis "$node" --scan; done > "$work/keys"
[[ -s $work/keys ]] || exit 0
berth diff "$from" "$to" --range "$BERTH_RANGE" --keys "$work/keys" --distinct --moves "$work/moves" > /dev/null

# Copy from every old owner to every new one. A node that stands in for a failed one lacks data.
jq -r '.from[] as $source | "\($source) \((.to - [$source])[]) \(.key | @json)"' "$work/moves" > "$work/copies"
cut -d ' ' -f 1,2 "$work/copies" | sort -u | while read -r source target; do
  awk -v pair="$source $target " 'index($0, pair) == 1 { print substr($0, length(pair) + 1) }' "$work/copies" | copy "$source" "$target"
done
