#!/bin/sh
# Written by `attend init`, and renewed by each upgrade. The hooks in your agents' settings run this.
# It starts Node unless it can tell that nothing is due, and it is what waits for an idle session's doorbell.
entry=$ATTEND_ENTRY
node=$ATTEND_NODE

[ -f "$entry" ] || exit 0
[ -x "$node" ] || node=$(command -v node) || exit 0
[ "$1" = hook ] || exec "$node" "$entry" "$@"
client=$2
case $XDG_STATE_HOME in
  /*) state=$XDG_STATE_HOME/attend ;;
  *) state=$HOME/.local/state/attend ;;
esac

in_node() {
  printf %s "$payload" | ATTEND_LAUNCHED=$launched "$node" "$entry" hook "$client" "$@"
}
launched=first

read_id() {
  id=
  case $payload in '{"session_id":"'*) id=${payload#*:\"} ;; esac
  id=${id%%\"*}
}

# The watcher writes a pass for each session that it serves.
is_watched() {
  case $id in '' | *[!A-Za-z0-9_-]*) return 1 ;; esac
  [ -f "$state/passes/$client-$id" ] || return 1
  { read -r watcher agent host && IFS= read -r pipes && IFS= read -r slots; } <"$state/passes/$client-$id" || return 1
  # Another process may have resumed the same session.
  [ "$client" != claude ] || [ "${CLAUDE_PID:-$host}" = "$host" ] || return 1
  # A zombie takes signals, but has no working folder.
  kill -0 "$watcher" && { [ -d "/proc/$watcher/cwd" ] || [ ! -d /proc/self ]; }
}

# Leaves the payload in the agent's slot, if its gate is open for this event and the slot is free.
# shellcheck disable=SC3067 # Every sh has -O.
hand_over() {
  [ ! -s "$state/doorbells/mail" ] && [ -O "$slots" ] && [ ! -h "$slots" ] && [ -f "$state/gates/$agent" ] || return 1
  read -r events <"$state/gates/$agent" || return 1
  # A tool's input or output may have a field of that name too.
  case $payload in *'"hook_event_name":"'*'"hook_event_name":"'*) return 1 ;; esac
  for event in $events; do
    case $payload in *'"hook_event_name":"'"$event"'"'*)
      set -C
      printf '%s\nend\n' "$payload" >"$slots/$agent"
      return
      ;;
    esac
  done
  return 1
}

# Holds the pipe open for writing until the watcher does. From then on, its end means that the watcher has died.
wait_for_doorbell() {
  is_watched 2>/dev/null || pipes=$(in_node --wait 2>/dev/null)
  pipe=$pipes-$$
  [ -n "$pipes" ] && mkfifo -m 600 "$pipe" 2>/dev/null || exit 0
  launched=again
  while [ -p "$pipe" ]; do
    # shellcheck disable=SC2094 # It is a named pipe.
    command exec 3<>"$pipe" 4<"$pipe" || exit 0
    if [ -z "$revive" ]; then
      echo >"${pipes%/*}/wake"
    else
      # At different times, so that one waiter of a hundred starts the new watcher.
      sleep $(($$ % 3))
      is_watched 2>/dev/null || [ -n "$(in_node --wait 2>/dev/null 3>&- 4<&-)" ] || exit 0
    fi
    while read -r word <&4; do
      case $word in
        held) exec 3>&- ;;
        wake) printf 'attend: news has arrived' >&2 && exit 2 ;;
        *) exit 0 ;;
      esac
    done
    revive=yes
  done
  exit 0
}

if [ "$3" = --wait ]; then
  # Under `claude -p`, a waiting hook would block the whole run.
  [ "$client" != claude ] || [ "$CLAUDE_CODE_SESSION_ATTENDED" = 1 ] || exit 0
  PATH=$PATH:/usr/bin:/bin
  payload=$(cat)
  read_id
  revive=
  wait_for_doorbell
fi

# Without a time limit on the read, a stdin that is never closed would hang the session.
command -v timeout >/dev/null || exec "$node" "$entry" "$@"
max_payload=16777217

# Claude Code names the session in a variable too. Where its gate is closed, Node can start while the payload is read.
id=$CLAUDE_CODE_SESSION_ID
if is_watched 2>/dev/null && [ ! -f "$state/gates/$agent" ]; then
  timeout 1 head -c "$max_payload" | ATTEND_LAUNCHED=first "$node" "$entry" "$@"
  exit
fi
payload=$(timeout 1 head -c "$max_payload")
read_id
{ is_watched && hand_over; } 2>/dev/null || in_node
