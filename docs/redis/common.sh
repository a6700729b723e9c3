# What the copy and drop commands share. Each node's address is the HOST:PORT of a Redis server.
set -euo pipefail

from=$BERTH_SET@$BERTH_FROM
to=$BERTH_SET@$BERTH_TO
here=$(dirname "${BASH_SOURCE[0]}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The address of each node that is up on either side, by name.
declare -A address
{ berth show "$from" --json; berth show "$to" --json; } |
  jq -r '.topology.nodes[] | select(.down | not) | "\(.name) \(.address)"' > "$work/nodes"
while read -r name host; do address[$name]=$host; done < "$work/nodes"

# same_partitions fails unless a key is in the same partition on both sides.
same_partitions() {
  { berth show "$from" --json; berth show "$to" --json; } |
    jq -es 'map(.topology | [.algorithm, .options.partitions, .options.hash_tag]) | .[0] == .[1] and .[0][0] == "partitioned"' > /dev/null ||
    { echo "$from and $to do not have the same partitions, so their keys must be moved one by one" >&2; return 1; }
}

# redis NODE ARG... runs redis-cli on a node, in $database.
database=0
redis() { redis-cli -e -u "redis://${address[$1]}/$database" "${@:2}"; }

# send NODE runs the commands on standard input and prints their replies, one a line and
# quoted as redis-cli reads them. It fails if a reply is an error or is lost.
send() {
  cat > "$work/commands"
  redis "$1" --no-raw < "$work/commands" | awk -v sent="$(wc -l < "$work/commands")" '
    /^\([0-9.]+s\)$/ { next } # the time that a slow command took
    /^\(error\)/ { print > "/dev/stderr"; next }
    { print; replies++ }
    END { exit replies != sent }'
}

# copy SOURCE TARGET copies the keys on standard input, which are quoted. The newest value wins.
copy() {
  cat > "$work/batch"
  put=$(redis "$2" -x SCRIPT LOAD < "$here/put.lua")
  sed 's/^/GET /' "$work/batch" | send "$1" > "$work/values"
  paste -d ' ' "$work/batch" "$work/values" | sed "/ (nil)$/d; s/^/EVALSHA $put 1 /" | send "$2" > /dev/null
}
