/** How attend's hooks get into one client's settings. */
export interface Setup {
  /** The client's own folder in the user's home. */
  folder(): string;
}
