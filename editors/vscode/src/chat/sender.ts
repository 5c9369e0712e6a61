// Turns what the user types or picks into requests, and keeps what they have picked.

import * as vscode from "vscode";
import type { Event } from "../events";
import { type Answerer, type Argument, type Choices, isRunning, type Meaning, refOf, setUpModel } from "../protocol";
import type { Server } from "../server";
import { count, line } from "../text";
import type { Attachments } from "./attachments";
import type { Conversation } from "./conversation";
import { pickAnswerer, pickRole, pickSession, pickTurn } from "./pickers";
import type { View } from "./view";

interface Parts {
  server: Server;
  view: View;
  conversation: Conversation;
  attachments: Attachments;
  /** Shows why something could not be done. */
  fail: (error: unknown) => void;
}

export class Sender {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  answerer?: Answerer;
  role?: string;
  /** The jobs that have begun a turn. Their message is in the transcript, and so is their error. */
  readonly begun = new Set<string>();
  /** The messages that wait for a running turn's next round. */
  private waiting: { job?: string; prompt: string }[] = [];

  constructor(private readonly parts: Parts) {}

  /** Takes a live event, of any conversation. */
  add(event: Event): void {
    if (event.type === "queued") {
      this.waiting.push(event);
    } else if (event.type === "turnStarted") {
      this.begun.add(event.job ?? "");
      this.waiting = this.waiting.filter(({ job }) => job !== event.job);
    } else if (event.type === "steered") {
      const joined = this.waiting.find(({ prompt }) => prompt === event.prompt);
      this.waiting = this.waiting.filter((one) => one !== joined);
    } else {
      return;
    }
    this.changed.fire();
  }

  queued(): string[] {
    const { server, conversation } = this.parts;
    const running = server.state.jobs.filter((job) => isRunning(job) && conversation.owns(job));
    return this.waiting.filter(({ job }) => running.some(({ id }) => id === job)).map(({ prompt }) => prompt);
  }

  /** Sends a message or a slash command. One that does not reach the conversation goes back to the composer. */
  async send(text: string, fields: Argument = {}): Promise<void> {
    const { view, fail } = this.parts;
    let arrived = false;
    try {
      arrived = text.trimStart().startsWith("/")
        ? await this.interpret(text, fields)
        : await this.ask({ ...fields, prompt: text });
    } catch (error) {
      fail(error);
    }
    if (!arrived) view.deliver({ type: "draft", text });
  }

  /** Asks in this conversation, and says at the end whether the request reached it. */
  async ask(fields: Argument): Promise<boolean> {
    const { server, conversation, attachments } = this.parts;
    // Attachments go with a message that the user wrote or edited. A button's request leaves them in the composer.
    const taken = fields.prompt === undefined ? undefined : attachments.take();
    let arrived = false;
    try {
      const picked = { model: this.answerer?.model, agent: this.answerer?.agent, role: this.role };
      const job = await server.finish("pillion.ask", {
        seen: conversation.seen,
        ...picked,
        ...taken?.fields,
        ...fields,
        session: await conversation.id(),
      });
      arrived = job.state === "done" || this.begun.has(job.id);
      return arrived;
    } finally {
      if (!arrived) taken?.putBack();
    }
  }

  async pickAnswerer(named?: Answerer): Promise<void> {
    const picked = named ?? (await pickAnswerer(await this.choices()));
    if (picked === "setUp") return this.parts.server.execute(setUpModel.command);
    this.answerer = picked ?? this.answerer;
    this.changed.fire();
  }

  async pickRole(named?: string): Promise<void> {
    const choices = await this.choices();
    if (named && !choices.roles.includes(named)) throw new Error(`There is no role “${named}”.`);
    const picked = named ?? (await pickRole(choices));
    if (picked !== undefined) this.role = picked || undefined;
    this.changed.fire();
  }

  async pickSession(named?: string): Promise<void> {
    const { conversation, view } = this.parts;
    const picked = named ?? (await pickSession(await this.choices(), conversation.session));
    if (!picked) return;
    this.answerer = undefined; // a conversation remembers its own
    await Promise.all([conversation.open(picked), view.focus()]);
  }

  /** Takes back a turn and all after it, once the user has confirmed, and offers its message again. */
  async rewind(named?: number): Promise<void> {
    const { server, conversation, view } = this.parts;
    const session = await conversation.id();
    const { turns } = conversation.digest;
    const { seen } = conversation;
    const turn = named ?? (await pickTurn(turns));
    if (!turn) return;
    const first = turns.find((one) => one.turn === turn);
    if (!first) throw new Error(`This conversation has no turn ${turn}.`);
    const detail = `This takes back ${count(turns.length - turn + 1, "turn")}, and undoes the edits that you accepted from them.`;
    const question = `Rewind to before “${line(first.prompt, 60)}”?`;
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Rewind"))) return;
    const job = await server.finish("pillion.rewind", { session, turn, seen });
    if (job.state === "done") view.deliver({ type: "draft", text: first.prompt });
  }

  choices(): Promise<Choices> {
    return this.parts.server.request("pillion.choices");
  }

  private async interpret(text: string, fields: Argument): Promise<boolean> {
    const { server, conversation, view } = this.parts;
    const { seen } = conversation;
    const session = await conversation.id();
    const proposal = server.proposal(conversation.digest.proposal);
    const meaning = await server.request<Meaning>("pillion.interpret", {
      text,
      session,
      latest: proposal && refOf(proposal),
    });
    const { effect, verb, args, argument, answerer } = meaning;
    if (verb === "ask") return this.ask({ seen, ...fields, ...args });
    if (verb === "rewind" || effect === "rewind") await this.rewind(args?.turn as number | undefined);
    else if (verb) return (await server.finish(`pillion.${verb}`, { ...args, session })).state === "done";
    else if (effect === "new") await conversation.startNew();
    else if (effect === "model") await this.pickAnswerer(answerer);
    else if (effect === "role") await this.pickRole(argument);
    else if (effect === "sessions") await this.pickSession(argument);
    else view.deliver({ type: "help" });
    return true;
  }
}
