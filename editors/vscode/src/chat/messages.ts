// What passes between the extension and the chat's page, which is in src/page. The page only draws.

import type { Event } from "../events";
import type { Argument, Command, Hunk, Note, Picture, Question, Slash, Tone } from "../protocol";

/** The page gets these in batches. */
export type ToPage =
  /** Replaces the transcript. */
  | ({ type: "open" } & Turns)
  | { type: "event"; event: Event }
  | { type: "panel"; panel: Panel }
  | { type: "cards"; cards: Card[] }
  /** Gives a message back to the composer. */
  | { type: "draft"; text: string }
  | { type: "focus" }
  | { type: "help" }
  | { type: "reply"; id: number; result: unknown };

export interface FromPage {
  id: number;
  method: keyof Host;
  args: unknown[];
}

/** What the page can ask of the extension. */
export interface Host {
  ready(): void;
  /** Looks for turns that another front has taken. */
  refresh(): void;
  /** Returns the turns before those that the page has. */
  earlier(): Turns | undefined;
  /** Sends a message or a slash command. With `replacesLast` it takes the place of the last turn. */
  send(text: string, replacesLast: boolean): void;
  /** Sends a request in this conversation, such as `{retry: true}`. */
  ask(fields: Argument): void;
  /** Runs a command of the server's or the extension's. */
  run(command: string, argument?: Argument): void;
  /** Returns the names that could follow an @. */
  complete(text: string): string[];
  attachName(name: string): void;
  attachPicture(dataUrl: string): void;
  detach(id: number): void;
  /** Returns those of the names, such as "client.go:14", that are files of the workspace. */
  files(names: string[]): string[];
  openLink(target: string): void;
  /** Returns one of a proposal's pictures as a data URL. */
  picture(path: string): string | undefined;
  openPicture(path: string): void;
  copy(text: string): void;
}

/** The events of some whole turns. */
export interface Turns {
  events: Event[];
  hasEarlier: boolean;
}

/** All that surrounds the transcript. */
export interface Panel {
  header: Header;
  role?: string;
  /** What the running job is doing, if there is one. */
  progress?: string;
  /** The messages that wait for the next round. */
  queued: string[];
  questions: Question[];
  notice?: Notice;
  chips: Chip[];
  slashes: Slash[];
}

export interface Header {
  model: string;
  /** "12% of 200k" */
  fullness: string;
  /** From 0 to 1, if the window is known. */
  share?: number;
  cost: string;
}

/** Something that needs the user, with the buttons that deal with it. */
export interface Notice {
  text: string;
  isError: boolean;
  actions: Command[];
}

/** Something that the next message will carry. */
export interface Chip {
  id: number;
  kind: string;
  name: string;
  /** A data URL. */
  thumbnail?: string;
}

/** A proposal as it is now, cut to what fits in a card. */
export interface Card {
  id: string;
  revision: number;
  state: "pending" | "accepted" | "rejected";
  summary: string;
  tone: Tone;
  notes: Note[];
  pictures: Picture[];
  actions: Command[];
  files: CardFile[];
  /** How many hunks are left to the diff. */
  hidden: number;
}

export interface CardFile {
  path: string;
  /** "new", "deleted", "→ other/path", or nothing for an edit. */
  change: string;
  added: number;
  removed: number;
  hunks: CardHunk[];
}

/** Lines of a hunk that are all removed, all added, or all left as they are. */
export interface Run {
  kind: "removed" | "added" | "same";
  lines: string[];
}

export interface CardHunk extends Pick<Hunk, "number" | "state"> {
  /** For a conflict these are the user's lines, as removed, and then the proposed ones. */
  runs: Run[];
  /** How many lines are left to the diff. */
  hidden: number;
  errors: string[];
  comment?: string;
}
