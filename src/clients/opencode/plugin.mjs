// attend's plugin for OpenCode. Written by `attend init`, which overwrites it.
// It tells attend's launcher what each session does and passes the answer on. It does nothing where attend has gone.
import { inTurn, launch, MAX_TEXT } from '../plugins/calls.mjs';

const { commands, approved, wakeText, guardedTools, timeout } = ATTEND_SETTINGS;
const isServer = process.argv.some((word) => ['serve', 'web', 'acp'].includes(word));
// OpenCode's own pauses between tries are shorter. A longer one is the provider's.
const LONG_RETRY = 60_000;

/** Stops a prompt or a tool on purpose. Any other failure is swallowed, since it would do the same. */
class Refusal extends Error {}

const marksOf = (session) => ({ OPENCODE_PID: `${process.pid}`, OPENCODE_SESSION_ID: session.id });

function quietly(work) {
  return async (...args) => {
    try {
      return await work(...args);
    } catch (error) {
      if (error instanceof Refusal) throw new Error(error.message);
    }
  };
}

/** Only where OpenCode would ask. The last rule that matches wins, so the user's own stay in force. */
function preApprove({ permission }) {
  const rules = typeof permission.bash === 'string' ? { '*': permission.bash } : (permission.bash ?? {});
  if ((rules['*'] ?? permission['*']) !== 'ask') return;
  const ours = approved.flatMap((name) => [
    [`attend ${name} *`, 'allow'],
    [`attend ${name} *>*`, 'ask'],
  ]);
  const theirs = Object.entries(rules);
  const at = theirs.findIndex(([pattern]) => pattern === '*') + 1;
  permission.bash = Object.fromEntries(theirs.toSpliced(at, 0, ...ours.filter(([pattern]) => !(pattern in rules))));
}

export const attend = async ({ client, directory }) => {
  /** Those that have had a prompt here. A subagent counts as part of the session that started it. */
  const sessions = new Map();
  const parents = new Map();
  const created = new Set();
  const limits = new Map();
  let config = {};

  async function rootOf(id) {
    if (!parents.has(id)) parents.set(id, (await client.session.get({ path: { id } })).data.parentID);
    return parents.get(id) ? rootOf(parents.get(id)) : id;
  }

  const sessionOf = async (id) => sessions.get(await rootOf(id));
  const payloadOf = ({ id, usage }, event) => ({ session_id: id, cwd: directory, hook_event_name: event, usage });
  const toast = quietly((message) => client.tui.showToast({ body: { message, variant: 'info' } }));
  const from = (session, id) => (id === session.id ? {} : { agent_id: id });
  const callOf = (tool, { command, workdir, filePath, patchText } = {}) => ({
    tool_name: tool,
    tool_input: { command, workdir, filePath, patchText },
  });

  async function tell(session, event, fields = {}, command = commands.hook) {
    const start = () => launch(command, marksOf(session), { ...payloadOf(session, event), ...fields });
    const answer = await inTurn(session, timeout, start);
    if (answer.systemMessage) toast(answer.systemMessage);
    return answer;
  }

  async function start(id) {
    // A terminal shows one session, and one that the user has left must not be woken to work unseen.
    const left = isServer ? [] : [...sessions.values()].filter(({ busy }) => !busy);
    const session = { id, asks: new Map() };
    sessions.set(id, session);
    await Promise.all(left.map(end));
    return tell(session, 'SessionStart', { source: created.delete(id) ? 'startup' : 'resume' });
  }

  async function end(session) {
    sessions.delete(session.id);
    session.waiter?.kill();
    await tell(session, 'SessionEnd');
  }

  async function awaitWake(session) {
    if (session.waiter || sessions.get(session.id) !== session) return;
    session.waiter = launch(`${commands.waiter} 2>&1`, marksOf(session), payloadOf(session, 'Stop'));
    const out = await session.waiter.ended;
    session.waiter = undefined;
    if (!out.endsWith(wakeText) || session.busy) return;
    // A prompt that names no agent would run a Plan session as Build.
    const { agent, model, system, variant = model?.variant } = session.lastPrompt;
    const parts = [{ type: 'text', text: wakeText, synthetic: true }];
    // The wake may be cancelled or fail, and then no turn ends.
    quietly(awaitWake)(session);
    await client.session.promptAsync({ path: { id: session.id }, body: { agent, model, variant, system, parts } });
  }

  function noteMessage(session, info) {
    // Not every prompt passes chat.message, as when the user approves a plan. Old ones are updated too.
    if (info.role === 'user' && info.time.created >= session.lastPrompt.time.created) session.lastPrompt = info;
    if (info.role !== 'assistant') return;
    // Ids grow with time. A summary is not the agent's message.
    if (!info.summary && info.id >= (session.reply?.id ?? '')) {
      session.reply = { text: session.reply?.id === info.id ? session.reply.text : undefined, ...info };
    }
    if (!info.finish) return;
    const limit = limits.get(`${info.providerID}/${info.modelID}`);
    const { tokens, summary, modelID: model } = info;
    session.usage = { tokens, summary, model, limit, compaction: config.compaction, at: Date.now() };
  }

  function notePart({ reply }, { type, messageID, text }) {
    if (type === 'text' && messageID === reply?.id) reply.text = text.slice(-MAX_TEXT);
  }

  /** At a usage limit OpenCode sleeps in the middle of its turn, even for hours. */
  async function noteStatus(session, { type, next, message }) {
    const wasAsleep = session.isAsleep;
    session.busy = type !== 'idle';
    session.isAsleep = type === 'retry' && next - Date.now() > LONG_RETRY;
    if (type === 'busy') session.error = undefined;
    if (session.isAsleep) await tell(session, 'Sleep', { ending: { text: message, retryAt: Math.round(next) } });
    else if (wasAsleep && session.busy) await tell(session, 'Retry');
  }

  /** Nothing for a turn that the user has ended, by Esc or by refusing a call. */
  function endingOf({ reply = {}, error = reply.error }) {
    if (error?.name === 'MessageAbortedError') return undefined;
    if (error) return { failed: true, text: error.data?.message ?? error.name, statusCode: error.data?.statusCode };
    return reply.finish && reply.finish !== 'tool-calls' ? { text: reply.text } : undefined;
  }

  /** Of calls that run side by side, one may still wait for the user when another has gone on. */
  function tellOpenAsk(session) {
    const [ask] = session.asks.values();
    return ask && tell(session, 'PermissionRequest', ask);
  }

  const ownEvents = {
    'message.updated': (session, { info }) => noteMessage(session, info),
    'message.part.updated': (session, { part }) => notePart(session, part),
    'session.status': (session, { status }) => noteStatus(session, status),
    'session.error': (session, { error }) => (session.error = error),
    'session.updated': (session, { info }) => (session.isRewound ||= !!info.revert),
    'session.compacted': (session) => tell(session, 'SessionStart', { source: 'compact', unheard: true }),
    'session.deleted': end,
    async 'session.idle'(session) {
      session.asks.clear();
      await tell(session, 'Stop', { ending: endingOf(session) });
      quietly(awaitWake)(session);
    },
  };

  const handlers = {
    config(given) {
      config = given;
      preApprove(given);
    },

    async event({ event: { type, properties } }) {
      const id = properties.sessionID ?? (properties.info ?? properties.part)?.sessionID ?? properties.info?.id;
      if (type === 'session.created') {
        parents.set(id, properties.info.parentID);
        created.add(id);
      } else if (type === 'permission.asked' || type === 'question.asked') {
        const session = await sessionOf(id);
        session.asks.set(properties.id, {
          ...from(session, id),
          ...callOf(properties.permission ?? 'question', properties.metadata),
          questions: properties.questions?.map(({ question }) => ({ question })),
        });
        if (session.asks.size === 1) await tellOpenAsk(session);
      } else if (['permission.replied', 'question.replied', 'question.rejected'].includes(type)) {
        const session = await sessionOf(id);
        session.asks.delete(properties.requestID);
        await (tellOpenAsk(session) ?? tell(session, 'PermissionReply', from(session, id)));
      } else if (sessions.has(id)) await ownEvents[type]?.(sessions.get(id), properties);
    },

    async 'chat.message'({ sessionID }, { message, parts }) {
      if ((await rootOf(sessionID)) !== sessionID) return;
      const starting = sessions.has(sessionID) ? {} : start(sessionID);
      const session = sessions.get(sessionID);
      session.lastPrompt = message;
      const briefing = await starting;
      const isWake = parts.some(({ text, synthetic }) => synthetic && text === wakeText);
      const outdated = session.isRewound || (!!session.usage && session.usage.model !== message.model?.modelID);
      if (outdated) Object.assign(session, { usage: undefined, isRewound: false });
      const prompt = isWake ? wakeText : undefined;
      const { context, cancel } = await tell(session, 'UserPromptSubmit', { prompt, outdated });
      if (cancel && isWake) throw new Refusal('attend: nothing is new after all');
      Object.assign(session, { reply: undefined, error: undefined });
      const text = [briefing.context, context].filter(Boolean).join('\n');
      // Parts are ordered by their ids.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}z`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true });
    },

    'chat.params': ({ model }) => limits.set(`${model.providerID}/${model.id}`, model.limit),

    async 'shell.env'({ sessionID }, { env }) {
      if (sessionID) Object.assign(env, marksOf({ id: await rootOf(sessionID) }));
    },

    async 'tool.execute.before'({ tool, sessionID }, { args }) {
      if (!guardedTools.includes(tool)) return;
      const session = await sessionOf(sessionID);
      const call = { ...from(session, sessionID), ...callOf(tool, args) };
      const { refusal } = await tell(session, 'PreToolUse', call, commands.guard);
      if (refusal) throw new Refusal(refusal);
    },

    async 'tool.execute.after'({ tool, sessionID, args }, result) {
      const session = await sessionOf(sessionID);
      const exit = result.metadata?.exit;
      // An MCP tool has `content`. A command with no exit code was interrupted, and its output may never be read.
      const hasText = typeof result.output === 'string';
      const unheard = !(hasText || Array.isArray(result.content)) || (tool === 'bash' && typeof exit !== 'number');
      const call = { ...from(session, sessionID), ...callOf(tool, args), exit, unheard };
      const { context } = await tell(session, 'PostToolUse', call);
      if (context && hasText) result.output += `\n\n${context}`;
      // First, because a long result loses its end.
      else if (context) result.content.unshift({ type: 'text', text: context });
      await tellOpenAsk(session);
    },

    dispose: () => Promise.all([...sessions.values()].map(end)),
  };
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, quietly(handler)]));
};
