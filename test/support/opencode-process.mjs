// Stands in for OpenCode: loads a plugin, calls its handlers as the parent asks, and reports what it asks of the client.
const { attend } = await import(process.argv[2]);
const report = (kind) => async (request) => void process.send({ kind, request });
const client = {
  session: {
    get: async ({ path }) => ({ data: { parentID: path.id.split('-of-')[1] } }),
    promptAsync: report('prompts'),
  },
  tui: { showToast: report('toasts') },
};
const loading = attend({ client, directory: process.cwd() });

process.on('message', async ({ id, handler, args }) => {
  const error = await (await loading)[handler](...args).then(
    () => undefined,
    ({ message }) => message,
  );
  process.send({ id, args, error });
});
