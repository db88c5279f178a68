#!/bin/sh
# Written by `attend init`, and renewed by each upgrade. The hooks in your agents' settings run this.
# It hands a hook to the project's watcher, or else to a new Node, and it is what waits for an idle session's wake.
entry=$ATTEND_ENTRY
node=$ATTEND_NODE

[ "$1" = hook ] || exec "$node" "$entry" "$@"

client=$2
flag=$3
launched=first
call_id=
deadline=2
max_payload=16777217
case $XDG_DATA_HOME in
  /*) run=$XDG_DATA_HOME/attend/run ;;
  *) run=$HOME/.local/share/attend/run ;;
esac
command -v mkfifo >/dev/null || PATH=$PATH:/usr/bin:/bin

# Runs a command that reads stdin, and fails after a second, since a client may never close it.
briefly() {
  sleep 1 >/dev/null 2>&1 &
  timer=$!
  { (
    exec <&5 5<&- >/dev/null 2>&1
    "$@"
    code=$?
    kill "$timer"
    exit "$code"
  ) & } 5<&0
  ! wait "$timer" 2>/dev/null && wait $!
}

case $ATTEND_OFF in
  '' | 0 | false) ;;
  *)
    # A client may take a payload that it could not write for a failed hook.
    briefly cat
    exit 0
    ;;
esac

# A hook exits 0 whatever fails inside it, so any other code but that of a kill means that it never ran.
ran() {
  ATTEND_LAUNCHED=$launched ATTEND_CALL=$call_id ATTEND_PARENT=$PPID "$@" hook "$client" ${flag:+"$flag"}
  case $? in 0 | 130 | 137 | 143) ;; *) return 1 ;; esac
}

# Runs the hook with the Node and the attend that ran init, or else with any on the PATH.
in_node() {
  if [ -f "$entry" ]; then
    [ -x "$node" ] && ran "$node" "$entry" && return
    rest=$PATH:
    while [ -n "$rest" ]; do
      other=${rest%%:*}/node rest=${rest#*:}
      case $other in /node | [!/]* | "$node") ;; *) [ -x "$other" ] && ran "$other" "$entry" && return ;; esac
    done
  fi
  [ -z "$ATTEND_LAUNCHED" ] && command -v attend >/dev/null && ran attend && return
  [ "$flag" = --wait ] || [ "$launched" != first ] || complain_once
}

complain_once() {
  # At these events the user would not see it.
  unseen='"(SessionEnd|Notification)"'
  [ "$client" != qwen ] || unseen='"hook_event_name":"([^S]|Se)'
  if briefly grep -Ec "$unseen" || [ -f "$0.broken" ]; then return 0; fi
  case $ATTEND_HOOK_EVENT in sessionEnd | notification) return 0 ;; esac
  echo >"$0.broken" || return 0
  if [ "$client" = copilot ]; then field='"type":"progress","message"'; else field='"systemMessage"'; fi
  echo '{'"$field"':"attend: its hooks cannot start, since Node or attend has gone or is broken. Install it again, then run attend doctor."}'
}

# The session's id is all that is read of a payload. It only chooses a watcher, and any watcher would answer rightly.
read_payload() {
  payload=$(LC_ALL=C exec head -c "$max_payload")
  id=$payload
  [ ${#id} -le 4096 ] || id=$(printf %.4096s "$id")
  case $id in
    *'"session_id":'*) id=${id#*'"session_id":'} ;;
    *'"sessionId":'*) id=${id#*'"sessionId":'} ;;
    *) id= ;;
  esac
  id=${id#*\"}
  id=${id%%\"*}
}

# The watcher writes a pass for each session that it serves, which sets these.
watcher='' descriptor='' queue='' client_pid='' pipes='' project='' variables=''
is_watched() {
  case $id in '' | *[!A-Za-z0-9_-]*) return 1 ;; esac
  # shellcheck disable=SC1090 # It is sourced, since `read` would take it a byte at a time.
  [ -f "$run/passes/$client-$id" ] && command . "$run/passes/$client-$id" || return 1
  # Another process may have the pid by now, or in another pid namespace. Only Linux can tell.
  # shellcheck disable=SC3013 # Every sh has -ef.
  if [ -d /proc/self ]; then [ "/proc/$watcher/fd/$descriptor" -ef "$queue" ]; else kill -0 "$watcher"; fi
}

# Writes to a pipe without waiting for a reader, and fails if there is none.
write_to() {
  [ -p "$1" ] || return 1
  # shellcheck disable=SC2094 # It is a named pipe, and opening both ends at once is what does not block.
  exec 8<>"$1" 9>"$1" 8<&-
  shift
  # shellcheck disable=SC2059 # The callers give the format.
  printf "$@" >&9
  code=$?
  exec 9>&-
  return "$code"
}

# Posts the call with these variables, and blocks until a watcher takes it. The queue is held open, so that the call
# outlives this watcher.
# shellcheck disable=SC2317 # It is called through eval.
post() {
  [ -p "$queue" ] || return 1
  exec 6<>"$queue"
  echo "${call##*/}" >&6
  write_to "$call.out" 'queue %s\nproject %s\n' "${queue##*/}" "$project"
  exec 7<"$call.stored"
  write_to "$call.in" '%s\0' "$(($# + 5))" "$client" "$PPID" "$PWD" "$payload" "$@"
  read -r word <&7 && call_id=$word && read -r word <&7 && [ "$word" = stored ]
}

# The first hook to find its watcher dead starts a Node, which launches the next. A Node for each of the others would
# starve that one, so they wait for it a little. If it does not come, the pass goes, and with it the wait.
await_successor() {
  [ -n "$queue" ] && ! (set -C && true >"$queue.lost") || return 1
  for _ in 1 2 3 4 5 6 7 8; do
    ATTEND_LAUNCHED=timer sleep 0.1
    is_watched && return
  done
  ! rm -f "$run/passes/$client-$id"
}

# Runs in the background, and keeps the payload in memory until a watcher has stored the event or a Node has it.
hand_over() {
  exec <&5 5<&- 4<&- 3>&- >/dev/null 2>&1
  read_payload
  { is_watched || await_successor; } && eval "post $variables" && return
  if ! write_to "$call.out" 'node %s\n%s' "$call_id" "$payload"; then
    launched=late
    printf %s "$payload" | in_node
  fi
  rm -f "$call.in" "$call.out" "$call.stored" "$call"
}

# Of all who find a watcher late or dead, one starts a Node that replaces it once its lease has run out.
check_watcher() {
  exec </dev/null >/dev/null 2>&1
  if read -r checker <"$queue.checker" && ! kill -0 "$checker"; then rm -f "$queue.checker"; fi
  set -C
  : >"$queue.checker" || return
  launched=check flag=
  { printf %s "$project" | in_node; rm -f "$queue.checker"; } &
  echo $! >>"$queue.checker"
}

stop_timer() {
  { kill -9 "$timer" && wait "$timer"; } 2>/dev/null
}

# Takes a set of pipes by making the file beside them. Sets are used again, since mkfifo takes a fifth of a hook's time.
take_pipes() {
  number=0
  set -C
  until true >"$run/calls/$number"; do
    [ "$number" -lt 1000 ] && [ -d "$run/calls" ] && number=$((number + 1)) || return 1
  done
  call=$run/calls/$number
  [ -p "$call.in" ] && [ -p "$call.out" ] && [ -p "$call.stored" ] && return
  rm -f "$call.in" "$call.out" "$call.stored"
  mkfifo -m 600 "$call.in" "$call.out" "$call.stored" || ! rm -f "$call"
}

answer_hook() {
  if ! take_pipes 2>/dev/null; then
    set +C
    in_node
    exit 0
  fi
  set +C

  trap '' PIPE
  answer=
  # shellcheck disable=SC2094 # As above.
  exec 3<>"$call.out" 4<"$call.out" 3>"$call.out"
  { (hand_over) & } 5<&0
  # The sleep is the only lasting writer of the answer's pipe, so that pipe ends at the deadline.
  ATTEND_LAUNCHED=timer LC_ALL=C sleep "$deadline" >&3 2>/dev/null 3>&- 4<&- &
  timer=$!
  exec 3>&-
  while IFS= read -r line <&4; do
    case $line in
      'queue '*) queue=$run/queues/${line#* } ;;
      'project '*) project=${line#* } ;;
      'err '*) printf '%s\n' "${line#* }" >&2 ;;
      'out '*) if printf '%s\n' "${line#* }" 2>/dev/null; then answer=${answer:-printed}; else answer=failed; fi ;;
      confirm) [ ! -p "$call.in" ] || echo "${answer:-printed}" 1<>"$call.in" ;;
      'node '*)
        stop_timer
        call_id=${line#* }
        # The watcher may have died after it answered. On macOS, Node would not see the end of a named pipe.
        cat <&4 | if [ -z "$answer" ]; then in_node 4<&-; else cat >/dev/null; fi
        exec 4<&-
        wait
        exit 0
        ;;
      end | later)
        stop_timer
        [ "$line" = later ] || wait
        exit 0
        ;;
    esac
  done
  exec 4<&-
  [ -z "$queue" ] || (check_watcher)
  exit 0
}

# A shell parses a script only as far as it runs, so all that only a waiter needs comes after this.
[ "$flag" = --wait ] || answer_hook

# Another process may have resumed the same session.
is_same_client() {
  [ "$client" != claude ] || [ "${CLAUDE_PID:-$client_pid}" = "$client_pid" ] || return 1
  [ "${ATTEND_CLIENT_PID:-$client_pid}" = "$client_pid" ]
}

# A sandboxed agent may have left a link in the state folder, which would lead a write outside.
has_link() {
  [ -h "${pipes%/*/*}" ] || [ -h "${pipes%/*}" ] || [ -h "${pipes%/*}/wake" ]
}

# Opens a new pipe, to write as 3 and to read as 4. It gets its name last, since others may remove it from then on.
open_pipe() {
  [ ! -h "${pipes%/*/*}" ] && [ ! -h "${pipes%/*}" ] || return 1
  pipe=$pipes-$$
  # A new container gives out the same pids as the one that was killed.
  while [ -e "$pipe" ]; do pipe=$pipe-; done
  new=${pipe%/*}/new-${pipe##*/}
  [ -p "$new" ] || mkfifo -m 600 "$new" || return 1
  # shellcheck disable=SC2094 # It is a named pipe, and opening both ends at once is what does not block.
  command exec 3<>"$new" 4<"$new" 3>"$new" && mv "$new" "$pipe"
}

# Returns when nothing holds the pipe: true if a watcher did until now.
listen() {
  word=
  while read -r line <&4; do
    word=$line
    [ -z "$stand_in" ] || { kill -9 "$stand_in" && wait "$stand_in"; } 2>/dev/null
    case $word in
      held) stand_in='' patience=$first_patience ;;
      wake) printf 'attend: news has arrived' >&2 && exit 2 ;;
      *) exit 0 ;;
    esac
  done
  stand_in=
  [ -n "$word" ]
}

# If a hundred waiters each started a Node when their watcher died, hooks would starve, and so would the next watcher.
await_next_watcher() {
  for _ in 1 2 3 4 5; do
    is_watched && return
    [ -z "$queue" ] || (exec 4<&- && check_watcher)
    ATTEND_LAUNCHED=timer sleep 1 4<&-
  done
}

# The pipe's end means that the watcher has died, or never came: a stand-in holds it for a while, until the watcher does.
wait_for_wake() {
  first_patience=5
  patience=$first_patience
  { is_watched || [ -z "$queue" ] || await_next_watcher; } >/dev/null 2>&1
  while :; do
    if ! { [ -z "$asks_node" ] && is_watched && is_same_client && open_pipe; } 2>/dev/null; then
      pipes=$(printf %s "$payload" | in_node 2>/dev/null 3>&- 4<&-)
      [ -n "$pipes" ] && open_pipe 2>/dev/null || exit 0
    fi
    ATTEND_LAUNCHED=timer sleep "$patience" >/dev/null 2>&1 4<&- &
    stand_in=$! patience=$((patience * 2))
    exec 3>&-
    { has_link || echo >"${pipes%/*}/wake"; } 2>/dev/null
    while listen; do await_next_watcher >/dev/null 2>&1; done
    # A wake said to this pipe from now on would go unheard.
    exec 4<&-
    launched=again
  done
}

# Whether an editor still drives Claude Code. Linux shows whether it reads its stdin, and other systems only its parent.
has_editor() {
  if [ -z "$editor" ]; then grep -qs '^tfd: *0 ' "/proc/$CLAUDE_PID/fdinfo/"*; else kill -0 "$editor"; fi
}

# Once its editor has let go, Claude Code stays for as long as a hook waits. So this ends the waiter.
watch_editor() {
  exec </dev/null >/dev/null 2>&1
  editor=
  if [ ! -d /proc/self ]; then
    editor=$(ps -o ppid= -p "$CLAUDE_PID")
    editor=${editor##* }
    [ "${editor:-1}" != 1 ] || editor=gone
  fi
  # It reads its stdin only after the hooks of its start.
  case $payload in *'"hook_event_name":"SessionStart"'*) spare_looks=10 ;; *) spare_looks=0 ;; esac
  while kill -0 $$; do
    if has_editor; then
      spare_looks=0
    elif [ "$spare_looks" = 0 ]; then
      kill $$
      return
    else
      spare_looks=$((spare_looks - 1))
    fi
    ATTEND_LAUNCHED=timer sleep 1
  done
}

asks_node=
# Under `claude -p`, a waiting hook would block the whole run. Where the variables leave a doubt, Node can tell.
case $client,$CLAUDE_CODE_SESSION_ATTENDED,$CLAUDE_CODE_ENTRYPOINT in
  claude,1, | claude,1,cli) ;;
  claude,1,* | claude,,cli | claude,,claude-*) asks_node=yes ;;
  claude,*) exit 0 ;;
esac
read_payload
# A session in a terminal may have inherited an editor's variable.
if [ "$client" = claude ] && [ "${CLAUDE_CODE_ENTRYPOINT:-cli}" != cli ] && [ ! -c "/proc/$CLAUDE_PID/fd/0" ]; then
  trap 'exit 0' TERM
  (watch_editor) &
fi
wait_for_wake
