import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { clientSession } from './session.ts';

/** Plays Copilot CLI: it runs the hooks that init wrote with that client's payloads, and commands with its variables. */
export function copilotSession(box, { cwd = box.repo, args = [] } = {}) {
  const { hooks } = JSON.parse(readFileSync(join(box.home, '.copilot/hooks/attend.json'), 'utf8'));
  const host = clientSession(box, 'codex', { cwd, args, env: { CODEX_SESSION_ID: '' } });
  const session = {
    id: host.id,
    exec: (command, id = session.id) => host.exec(`export COPILOT_AGENT_SESSION_ID=${id}; ${command}`),
    name: async (id = session.id) => (await session.exec('attend whoami', id)).out.trim(),

    async hook(event, fields = {}) {
      const named = event === 'permissionRequest' ? { hookName: event } : {};
      const payload = JSON.stringify({ ...named, sessionId: session.id, timestamp: Date.now(), cwd, ...fields });
      const command = hooks[event][0].bash.replace(/"\$HOME\S+"/, () => box.launcher);
      const { out } = await host.exec(command, payload);
      return out ? JSON.parse(out) : undefined;
    },

    /** Adds a row to the transcript. */
    record(type, data = {}, fields = {}) {
      const file = join(box.home, '.copilot/session-state', session.id, 'events.jsonl');
      mkdirSync(dirname(file), { recursive: true });
      appendFileSync(file, `${JSON.stringify({ type, data, timestamp: new Date(), ...fields })}\n`);
    },

    prompt: (prompt = 'go on') => session.hook('userPromptSubmitted', { prompt }),
    tool: (fields = {}) => session.hook('postToolUse', { toolName: 'glob', toolArgs: {}, ...fields }),

    async begin(name) {
      const started = await session.hook('sessionStart', { source: 'new' });
      session.record('assistant.turn_start');
      if (name) await session.exec(`attend begin ${name}`);
      return started;
    },
  };
  return session;
}
