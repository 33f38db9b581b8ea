/** A cluster's name may hold characters that mean something to a shell. */
export function revertCommand(id: string): string {
  const word = /^[\w.:/@-]+$/.test(id) ? id : `'${id.replaceAll("'", String.raw`'\''`)}'`;
  return `spoor revert ${id.startsWith("-") ? "-- " : ""}${word}`;
}
