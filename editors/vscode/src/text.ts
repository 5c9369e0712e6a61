// Summaries, commands and errors come from models and repositories. These keep them plain text in VS Code's widgets.

/** Breaks the link syntax that notifications and input boxes would make clickable, command links included. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** Returns one line of at most `width` characters. */
export function line(text: string, width: number): string {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}

/** Fences text with more backticks than it holds in a row. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}\n`;
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Keeps "$(name)" from becoming an icon in a lens, a picker or the status bar. */
export function iconless(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
