# Written by `attend init`, which overwrites it.
# Qwen Code runs this in the background, with attend's hook as its arguments. It waits for attend's wake, and passes
# that on to the session's socket. The news itself comes through the hooks.
[ -S "$QWEN_CODE_MESSAGING_SOCKET" ] && [ -x "$1" ] && command -v node >/dev/null || exit 0
# Such a session would not take the wake. With no waiter, senders are told so.
if grep -Eqs '"crossSessionInbound"[[:space:]]*:[[:space:]]*"(hold|refuse)"' \
  "${QWEN_HOME:-$HOME/.qwen}/settings.json" "$QWEN_PROJECT_DIR/.qwen/settings.json"; then exit 0; fi

# The token is read from the environment, since anyone may see a program's arguments.
send='
const { QWEN_CODE_MESSAGING_SOCKET: path, QWEN_CODE_MESSAGING_TOKEN: token, QWEN_CODE_SESSION_ID: toSessionId } = process.env;
const message = { role: "user", content: "attend: news has arrived\n" + JSON.parse(process.argv[1]).doorbell };
const frames = [
  { msgV: 1, type: "auth", token },
  { msgV: 1, type: "user", msgId: require("crypto").randomUUID(), fromName: "attend", toSessionId, message },
];
require("net").connect(path).end(frames.map((frame) => JSON.stringify(frame) + "\n").join(""));
'

payload=$(cat)
export ATTEND_HOOK_EVENT=Wake
while :; do
  printf %s "$payload" | "$@" --wait
  [ $? = 2 ] && [ -S "$QWEN_CODE_MESSAGING_SOCKET" ] || exit 0
  # Qwen Code runs no hook for a message, so this one counts the wake, or finds that nothing is new after all.
  answer=$(printf %s "$payload" | "$@")
  case $answer in '{"doorbell":'*) node --input-type=commonjs -e "$send" "$answer" ;; esac
done
