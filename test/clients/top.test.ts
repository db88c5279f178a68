import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { USER_FRAME } from '../../streams/message.ts';
import { CLIENTS, rigWith, shell, until } from './rig/index.ts';
import { openTerminal } from './rig/terminal.ts';

describe.each(CLIENTS)('%s', (client) => {
  it("asks the person, who is notified and answers from top, and hears the answer as the user's", async () => {
    const rig = await rigWith(client);
    const notified = rig.write('~/notified', '');
    rig.config(`notify: { command: [sh, -c, 'echo "$1: $2" >> ${notified}', sh] }`);
    const agent = await rig.agent(client).open();
    const top = openTerminal(rig, ['attend', 'top'], rig.repo);
    await top.shows('q quit');

    await agent.begin([shell('attend ask --to user --wait 2m "which port?"')]);
    const name = await agent.name();
    await until(() => readFileSync(notified, 'utf8'));
    await top.shows(new RegExp(`❯ .*${name} asks +which port\\?`));
    rig.sh(`tmux -S ~/tmux set-buffer $'port 8080\\n不要用 80' ';' paste-buffer -p`);
    await top.shows(`answer ${name} (2 lines)`);
    top.press('Enter');

    const { news } = await agent.hears('port 8080');
    expect(news).toContain(USER_FRAME);
    expect(news.slice(news.indexOf(USER_FRAME))).toMatch(/port 8080\W+不要用 80/);
    expect(readFileSync(notified, 'utf8')).toMatch(new RegExp(`^attend: ${name} wrote to you: .*which port\\?\n$`));
    await until(() => !top.screen().includes('FOR YOU'));

    const tmux = (args) => rig.sh(`tmux -S ~/tmux ${args}`).trim();
    const [agents, tops] = tmux("list-sessions -F '#{session_id}' | sort -V").split('\n').slice(-2);
    openTerminal(rig, ['env', '-u', 'TMUX', 'tmux', '-S', `${rig.home}/tmux`, 'attach', '-t', tops], rig.repo);
    const shown = () => tmux("list-clients -F '#{session_id}'");
    await until(() => shown() === tops);
    top.press('t');
    await until(() => shown() === agents, top.screen);
  });
});
