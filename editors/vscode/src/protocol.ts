// The server's pillion/… extension, as docs/lsp.md describes it.

import type { Command, Range } from "vscode-languageclient/node";

export interface State {
  jobs: Job[];
  questions: Question[];
  proposals: Proposal[];
}

export interface Job {
  id: string;
  kind: "ask" | "refine" | "search" | "fetch" | "see" | "stage" | "check" | "accept" | "reject" | "undo";
  title: string;
  state: "running" | "waiting" | "done" | "failed" | "cancelled";
  progress: string;
  message?: string;
  error?: string;
  document?: string;
  proposal?: string;
  session?: string;
  plan?: boolean;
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
  check?: Check;
  files: File[];
}

export interface Check {
  command: string;
  outcome: string;
  passed: boolean;
  stale: boolean;
  output: string;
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

export function isPending(hunk: Hunk): boolean {
  return hunk.state === "pending" || hunk.state === "conflict";
}

export function isRunning(job: Job): boolean {
  return job.state === "running" || job.state === "waiting";
}

export function hunksOf(proposal: Proposal): Hunk[] {
  return proposal.files.flatMap((file) => file.hunks);
}
