/** A hash in hex. node:crypto is loaded at the first call, since most hooks import the callers and never hash. */
export function digest(content: string | Buffer, algorithm = 'sha256'): string {
  return process.getBuiltinModule('node:crypto').hash(algorithm, content);
}
