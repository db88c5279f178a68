#!/usr/bin/env bash
# A script sensor: says when the project's disk is nearly full.
#
#   sensors:
#     disk: { script: ./disk-space.sh, interval: 5m }
#
# The line holds no changing figure, so attend prints it once and not at every poll.
limit=${DISK_LIMIT:-90}
used=$(df -P . | awk 'NR == 2 { print $5 + 0 }')
if ((used >= limit)); then
  echo "4|the disk is over $limit% full"
fi
