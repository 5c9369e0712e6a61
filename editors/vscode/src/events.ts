// What happens in a conversation. engines/agent/event declares these.

import type { Check, Diagnostics } from "./protocol";

export type Event = { seq: number; time?: string; session?: string; job?: string } & Data;

export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

type Data =
  | { type: "turnStarted"; turn: number; prompt: string; model?: string; attached?: Attached[] }
  | { type: "queued"; prompt: string }
  | { type: "steered"; prompt: string; attached?: Attached[] }
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "retracted"; text: string }
  | { type: "toolStarted"; id: string; name: string; kind: string; subject?: string }
  | { type: "toolOutput"; id: string; text: string }
  | ({ type: "toolEnded"; id: string; name: string; subject?: string } & ToolResult)
  | { type: "answered"; call?: string; title: string; detail: string; allowed: boolean; reason?: string }
  | { type: "todos"; items: { text: string; state: "pending" | "active" | "done" }[] }
  | { type: "usage"; model: string; usage: { input: number; cost?: number }; window?: number; rewound?: boolean }
  | ({ type: "checked" } & Findings)
  | ({
      type: "proposed";
      proposal: string;
      revision: number;
      summary: string;
      paths: string[];
      incomplete?: string;
    } & Findings)
  | { type: "decided"; proposal: string; action: Decision; hunks: number[]; paths: string[] }
  | { type: "found"; kind: string; title: string; markdown: string; links?: { title: string; url: string }[] }
  | { type: "status" | "debug"; text: string }
  | { type: "warning"; text: string }
  | {
      type: "turnEnded";
      end: "done" | "cancelled" | "failed" | "limit";
      error?: string;
      plan?: boolean;
      seconds: number;
    }
  | { type: "rewound"; turn: number };

export type Decision = "accepted" | "rejected" | "undone" | "restored" | "edited";

export interface Attached {
  kind: string;
  name: string;
}

export interface Findings {
  check?: Check;
  diagnostics?: Diagnostics;
}

interface ToolResult {
  note?: string;
  failed?: boolean;
  exitCode?: number;
  /** Its start and end. It takes the place of the live output. */
  output?: string;
  seconds: number;
}
