// attend's extension for Pi. Written by `attend init`, which overwrites it.
// It tells attend's launcher what the session does and passes the answer on. It does nothing where attend has gone.
import { inTurn, launch, MAX_TEXT } from '../plugins/calls.mjs';

const { commands, wakeText, timeout } = ATTEND_SETTINGS;
const GUARDED_TOOLS = ['bash', 'edit', 'write'];
const CAUSES = { new: 'clear', reload: 'resume' };

/** The user's copy and a project's may both be loaded. Only the first to see a session serves it. */
globalThis.attendSessions ??= new Set();
const served = globalThis.attendSessions;

/** Pi blocks a tool if its handler throws, so no failure may get out. */
function quietly(work) {
  return async (...args) => {
    try {
      return await work(...args);
    } catch {
      return undefined;
    }
  };
}

const callOf = (tool, { command, path } = {}) => ({ tool_name: tool, tool_input: { command, path } });
const messageOf = (content) => ({ customType: 'attend', content, display: false });

export default function attend(pi) {
  let session;

  function run(command, event, fields) {
    const { id, ctx, usage } = session;
    const variables = {
      PI_SESSION_ID: id,
      ATTEND_CLIENT_PID: `${process.pid}`,
      ATTEND_HEADLESS: ctx.hasUI ? '' : '1',
    };
    const payload = { session_id: id, cwd: ctx.cwd, hook_event_name: event, usage, ...fields };
    return () => launch(command, variables, payload);
  }

  async function tell(event, fields = {}, command = commands.hook) {
    const { ui } = session.ctx;
    const answer = await inTurn(session, timeout, run(command, event, fields));
    if (answer.systemMessage) quietly(() => ui.notify(answer.systemMessage, 'info'))();
    return answer;
  }

  const awaitWake = quietly(async () => {
    const own = session;
    if (own.waiter || !own.ctx.hasUI) return;
    own.waiter = run(`${commands.waiter} 2>&1`, 'Stop')();
    const out = await own.waiter.ended;
    own.waiter = undefined;
    if (session !== own || !out.endsWith(wakeText)) return;
    own.isRung = true;
    await answerWake();
  });

  /** The prompt's hook runs first, since Pi cannot take back a turn that has begun. */
  const answerWake = quietly(async () => {
    awaitWake();
    if (!session.isRung || !session.ctx.isIdle()) return;
    session.isRung = false;
    const { context, cancel } = await tell('UserPromptSubmit', { prompt: wakeText });
    if (context) pi.sendMessage(messageOf(`${wakeText}\n${context}`), { triggerTurn: true });
    else if (!cancel && session.ctx.isIdle()) await tell('Halt', { ending: session.ending });
  });

  function noteUsage(tokens, compacted) {
    const { model } = session.ctx;
    const { enabled, reserveTokens, modelOverrides } = pi.getSettings().compaction ?? {};
    const reserved = modelOverrides?.[`${model.provider}/${model.id}`]?.reserveTokens ?? reserveTokens;
    const compaction = { enabled, reserved };
    session.usage = { tokens, compacted, model: model.id, window: model.contextWindow, compaction, at: Date.now() };
  }

  /** Of calls that run side by side, one may still wait for the user when another has gone on. */
  const tellDialog = () => session.dialog && tell('Dialog', session.dialog);

  const handlers = {
    async session_shutdown({ reason }) {
      const { id, waiter } = session;
      const told = tell('SessionEnd', { reason: reason === 'new' || reason === 'reload' ? 'clear' : reason });
      session = undefined;
      served.delete(id);
      waiter?.kill();
      await told;
    },

    async session_compact() {
      noteUsage(session.ctx.getContextUsage()?.tokens ?? 0, true);
      await tell('SessionStart', { source: 'compact', unheard: true });
    },

    session_tree: () => void Object.assign(session, { isOutdated: true, usage: undefined }),
    model_select: () => void Object.assign(session, { isOutdated: true, usage: undefined }),

    async before_agent_start({ messageType, message }) {
      const { isOutdated: outdated } = session;
      Object.assign(session, { ending: undefined, refusal: undefined, hasStopped: false, isOutdated: false });
      if (message?.customType === 'attend') return undefined;
      const { context } = await tell('UserPromptSubmit', { outdated, by_machine: messageType === 'custom' });
      return context ? { message: messageOf(context) } : undefined;
    },

    // Another extension has continued the turn.
    async turn_start() {
      if (!session.hasStopped) return;
      session.hasStopped = false;
      await tell('Continue');
    },

    after_provider_response({ status, headers }) {
      const retryAt = Date.now() + 1000 * Number(headers['retry-after']);
      session.refusal = status >= 400 ? { statusCode: status, retryAt } : undefined;
    },

    message_end({ message: { role, content, stopReason, errorMessage, usage } }) {
      if (role !== 'assistant') return;
      const failed = stopReason === 'error';
      const text = failed ? errorMessage : content.flatMap((part) => part.text ?? []).join('\n');
      session.ending = { failed, text: text?.slice(-MAX_TEXT), ...(failed && session.refusal) };
      if (!failed && stopReason !== 'aborted' && usage.totalTokens > 0) noteUsage(usage.totalTokens);
    },

    tool_execution_start: ({ toolCallId, toolName, args }) =>
      void session.calls.set(toolCallId, callOf(toolName, args)),
    tool_execution_end: ({ toolCallId }) => void session.calls.delete(toolCallId),

    async tool_call({ toolName, input }) {
      if (!GUARDED_TOOLS.includes(toolName)) return undefined;
      const { refusal } = await tell('PreToolUse', callOf(toolName, input), commands.guard);
      return refusal ? { block: true, reason: refusal } : undefined;
    },

    async tool_result({ toolName, input, content, structuredContent, isError, parentToolCallId }) {
      // The result of a call that a script has made goes to that script.
      const unheard = !!parentToolCallId || !!session.ctx.signal?.aborted;
      const outcome = { exit: structuredContent?.exit_code, failed: isError, unheard };
      const { context } = await tell('PostToolUse', { ...callOf(toolName, input), ...outcome });
      await tellDialog();
      return context ? { content: [...content, { type: 'text', text: context }], structuredContent } : undefined;
    },

    // Only extensions open dialogs. The title of one that asks about a command may hold its arguments.
    async ui_prompt_start({ title }) {
      if (session.ctx.isIdle()) return;
      const guarded = [...session.calls.values()].findLast(({ tool_name }) => GUARDED_TOOLS.includes(tool_name));
      session.dialog = guarded ?? { question: title ?? '' };
      await tellDialog();
    },

    async ui_prompt_end() {
      if (!session.dialog) return;
      session.dialog = undefined;
      if (!session.ctx.isIdle()) await tell('Continue');
    },

    async agent_before_settle({ outcome, entries, continue: goesOn }) {
      if (outcome !== 'completed' || goesOn || session.ctx.hasPendingMessages()) return undefined;
      const { context } = await tell('Stop', { ending: session.ending });
      session.hasStopped = !context;
      if (!context) return undefined;
      return { entries: [...entries, { type: 'custom_message', ...messageOf(context) }], continue: true };
    },

    async agent_settled({ aborted }) {
      session.calls.clear();
      if (aborted) session.ending = undefined;
      if (!session.hasStopped) await tell('Halt', { ending: session.ending });
      answerWake();
    },
  };

  pi.on(
    'session_start',
    quietly(async ({ reason }, ctx) => {
      const id = ctx.sessionManager.getSessionId();
      if (served.has(id)) return;
      served.add(id);
      session = { id, ctx, calls: new Map() };
      const { context } = await tell('SessionStart', { source: CAUSES[reason] ?? reason });
      if (context) pi.sendMessage(messageOf(context));
      awaitWake();
    }),
  );
  for (const [name, handler] of Object.entries(handlers)) {
    const handle = (event, ctx) => session && handler(event, Object.assign(session, { ctx }));
    pi.on(name, quietly(handle));
  }
}
