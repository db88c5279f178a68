// This file works out the order in which branches can land. Nothing here reads git or the store.

export interface Candidate {
  readonly name: string;
  /** Why it cannot land now, whatever the others do. */
  readonly obstacles: readonly string[];
  /** The branches with which it conflicts or breaks, each with the words for that and whether this one should adapt. */
  readonly clashes: readonly { readonly other: string; readonly what: string; readonly adapts: boolean }[];
  /** The branches whose commits it contains. */
  readonly parents: readonly string[];
}

export interface Landing {
  /** These can be merged one after the other, as they are. */
  readonly order: string[];
  readonly blocked: { readonly branch: string; readonly waitsFor: string[] }[];
}

// Past this many branches that clash, trying every choice would take too long.
const MAX_EXACT = 24;

const clash = (a: Candidate, b: Candidate): boolean =>
  a.clashes.some(({ other }) => other === b.name) || b.clashes.some(({ other }) => other === a.name);

/** The most branches of which no two clash. Of two such sets, it prefers those that come first. */
function mostThatAgree(all: readonly Candidate[]): Candidate[] {
  const [first, ...rest] = all;
  if (!first) return [];
  const agreeing = rest.filter((other) => !clash(first, other));
  const withFirst = [first, ...mostThatAgree(agreeing)];
  if (agreeing.length === rest.length || all.filter(({ clashes }) => clashes.length > 0).length > MAX_EXACT)
    return withFirst;
  const without = mostThatAgree(rest);
  return without.length > withFirst.length ? without : withFirst;
}

/** A branch whose parent stays behind cannot land, and so must not keep another from landing. */
function mostThatLand(ready: readonly Candidate[]): Candidate[] {
  const agreeing = mostThatAgree(ready);
  const stranded = agreeing.filter(
    ({ parents }) => !parents.every((parent) => agreeing.some(({ name }) => name === parent)),
  );
  return stranded.length === 0 ? agreeing : mostThatLand(ready.filter((one) => !stranded.includes(one)));
}

export function landingOf(all: readonly Candidate[]): Landing {
  const owed = ({ clashes }: Candidate): number => clashes.filter(({ adapts }) => adapts).length;
  // Those that need not adapt go first, so that this agrees with what the agents have been told.
  const ready = all
    .filter(({ obstacles }) => obstacles.length === 0)
    .sort((a, b) => owed(a) - owed(b) || a.clashes.length - b.clashes.length);
  const order = mostThatLand(ready)
    .sort((a, b) => a.parents.length - b.parents.length)
    .map(({ name }) => name);
  const blocked = all
    .filter(({ name }) => !order.includes(name))
    .map(({ name, obstacles, clashes, parents }) => {
      const unlanded = parents
        .filter((parent) => !order.includes(parent))
        .map((parent) => `${parent}, which it is built on`);
      const mending = clashes
        .filter(({ other }) => order.includes(other))
        .map(({ other, what }) => `a fix for its ${what} with ${other}`);
      return { branch: name, waitsFor: [...new Set([...obstacles, ...unlanded, ...mending])] };
    });
  return { order, blocked };
}
