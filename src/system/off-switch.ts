/** The launcher makes the same test. */
export const isSwitchedOff = (): boolean => !['', '0', 'false'].includes(process.env.ATTEND_OFF ?? '');
