// The server's pillion/… extension, as docs/lsp.md describes it.

import type { Event } from "./events";

/** The object that one of the server's commands takes. */
export type Argument = Record<string, unknown>;

export interface Command {
  title: string;
  command: string;
  arguments?: Argument[];
}

export interface Range {
  start: { line: number; character: number };
  end: { line: number; character: number };
}

/** Names a proposal, and perhaps some of its hunks. */
export type HunkRef = { proposal: string; revision?: number; hunks?: number[] };

export interface State {
  jobs: Job[];
  questions: Question[];
  proposals: Proposal[];
}

export interface Job {
  id: string;
  /** The command that started it, such as "ask" or "accept". */
  kind: string;
  title: string;
  state: "running" | "waiting" | "done" | "failed" | "cancelled";
  progress: string;
  message?: string;
  error?: string;
  document?: string;
  proposal?: string;
  session?: string;
  plan?: boolean;
  needsSetup?: boolean;
  actions: Command[];
}

export interface Question {
  id: string;
  job: string;
  title: string;
  detail: string;
  always?: string;
}

export interface Proposal {
  id: string;
  revision: number;
  root: string;
  state: "pending" | "accepted" | "rejected";
  summary: string;
  sources: string[];
  session?: string;
  /** One line. It is empty if nothing was checked. */
  verdict: string;
  notes: Note[];
  check?: Check;
  diagnostics?: Diagnostics;
  pictures?: Picture[];
  actions: Command[];
  files: File[];
}

export type Tone = "good" | "doubtful" | "bad";

/** A line of the verdict in full. A detail belongs to the note above it. */
export interface Note {
  text: string;
  tone: Tone | "detail";
}

export interface Diagnostics {
  state: "clean" | "errors" | "unchecked";
  by: string[];
  errors: Problem[];
  unchecked: { path: string; why: string }[];
  stale: boolean;
}

export interface Problem {
  path: string;
  line: number;
  message: string;
  /** The hunk that wrote the line, or 0 if none did. */
  hunk?: number;
}

/** A page without the proposal and with it, as the paths of PNG files. */
export interface Picture {
  page: string;
  before?: string;
  after: string;
}

export interface Check {
  command: string;
  outcome: string;
  output?: string;
}

export interface File {
  uri: string;
  path: string;
  kind: "edit" | "create" | "delete" | "move";
  newPath?: string;
  version?: number;
  hunks: Hunk[];
}

export interface Hunk {
  number: number;
  state: "pending" | "accepted" | "rejected" | "conflict";
  range: Range;
  old: string[];
  new: string[];
}

export interface History {
  session: string;
  events: Event[];
  /** How many of the first turns have only their messages, usage and proposals. */
  outlined?: number;
}

export interface Choices {
  answerers: Answerer[];
  roles: string[];
  sessions: { id: string; title: string; updated: string }[];
}

export interface Answerer {
  label: string;
  detail?: string;
  model?: string;
  agent?: string;
}

export interface Slash {
  name: string;
  argument?: string;
  help: string;
}

/** What typed text means: a request to run, or a command that the client carries out. */
export interface Meaning {
  effect: string;
  argument?: string;
  verb?: string;
  args?: Argument;
  answerer?: Answerer;
}

// The client's own commands, which mend what the server cannot.
export const setUpModel: Command = { title: "Set up a model", command: "pillion.setUp" };
export const editSettings: Command = { title: "Edit the settings", command: "pillion.editSettings" };

export function isPending(hunk: Hunk): boolean {
  return hunk.state === "pending" || hunk.state === "conflict";
}

export function isRunning(job: Job): boolean {
  return job.state === "running" || job.state === "waiting";
}

export function hunksOf(proposal: Proposal): Hunk[] {
  return proposal.files.flatMap((file) => file.hunks);
}

/** Says whether a job only decides on hunks. */
export function isDecision(job: Job): boolean {
  return ["accept", "reject", "undo", "restore", "editHunk"].includes(job.kind);
}

/** Returns a finished job's actions, without those on its marker and document. */
export function nextSteps(job: Job): Command[] {
  return job.actions.filter(({ command }) => !["pillion.dismiss", "pillion.open"].includes(command));
}

export function refOf({ id, revision }: Proposal, hunks?: Hunk[]): HunkRef {
  return { proposal: id, revision, hunks: hunks?.map(({ number }) => number) };
}

/** Returns the worst tone of a verdict. A proposal that nothing checked is never good. */
export function toneOf({ notes }: Proposal): Tone {
  const has = (tone: Tone) => notes.some((note) => note.tone === tone);
  if (has("bad")) return "bad";
  return has("good") && !has("doubtful") ? "good" : "doubtful";
}

/** Returns the errors that a hunk adds or, for 0, those on lines that no hunk wrote. */
export function errorsOn({ diagnostics }: Proposal, hunk: number): Problem[] {
  return diagnostics?.errors.filter((error) => (error.hunk ?? 0) === hunk) ?? [];
}
