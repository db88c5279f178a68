// What a script can make the model do. Each client turns a step into a call of its own tool; paths are relative to
// the agent's folder. A function is a step too: the model waits for it, then takes the step that it returns, if any.
export const shell = (command) => ({ tool: 'shell', command });
/** A command that the client asks its user about. */
export const needingApproval = (command) => ({ ...shell(command), leavesSandbox: true });
export const read = (path) => ({ tool: 'read', path });
export const write = (path, content) => ({ tool: 'write', path, content });

/** Replaces whole lines. Claude Code edits only a file that it has read. */
export const edit = (path, before, after) => ({ tool: 'edit', path, before, after });

/** Hands a script to a subagent. */
export const delegate = (steps) => ({ tool: 'delegate', steps });
