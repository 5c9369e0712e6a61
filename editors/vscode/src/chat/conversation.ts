// The conversation that the chat shows: which one it is, and getting its events to the page once each, in order.

import * as vscode from "vscode";
import type { Event, EventOf } from "../events";
import type { History, Job } from "../protocol";
import type { Server } from "../server";
import type { Turns } from "./messages";
import { Meter } from "./meter";
import type { View } from "./view";

/** How many turns the page is given at once. A long conversation then opens as fast as a short one. */
const pageSize = 10;
/** After this many new turns the page starts again from the last few, so that it does not grow without end. */
const mostLiveTurns = 50;
/** The key in the workspace's state. */
const remembered = "session";

/** What the extension needs to know of the events so far. */
class Digest {
  readonly meter = new Meter();
  readonly turns: EventOf<"turnStarted">[] = [];
  /** The id of the latest proposal. */
  proposal?: string;
  /** When a turn last started or ended. */
  changed = 0;

  constructor(events: Event[] = []) {
    for (const event of events) this.add(event);
  }

  add(event: Event): void {
    this.meter.add(event);
    if (event.type === "proposed") this.proposal = event.proposal;
    if (event.type === "turnStarted") this.turns.push(event);
    if (event.type === "turnStarted" || event.type === "turnEnded") this.changed = Date.parse(event.time ?? "") || 0;
  }
}

export class Conversation {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly switched = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  readonly onSwitch = this.switched.event;
  /** Undefined while a new conversation has had no request. */
  session?: string;
  digest = new Digest();

  /** The events before those that the page has. */
  private unsent: Event[] = [];
  /** While `unsent` is only an outline, the number of the first event that the page has. */
  private outlineEnd?: number;
  /** The last event of the history. Later ones come live. */
  private loadedSeq = 0;
  private liveTurns = 0;
  /** The live events that have come while a history loads. */
  private held?: Event[];
  /** Settles when the loads asked for so far have ended. It is unset until something needs the conversation. */
  private loading?: Promise<void>;

  constructor(
    private readonly server: Server,
    private readonly view: View,
    private readonly memory: vscode.Memento,
  ) {}

  /** Says whether a job is part of this conversation, or acts on one of its proposals. */
  owns(job: Job): boolean {
    const session = job.session ?? this.server.proposal(job.proposal)?.session;
    return session !== undefined && session === this.session;
  }

  /** When the last turn on the page started. With it the server refuses to take back or follow up another. */
  get seen(): string | undefined {
    return this.digest.turns.at(-1)?.time;
  }

  /** Returns the id for a request. A new conversation gets one only now, since the server forgets unused ones. */
  async id(): Promise<string> {
    await (this.loading ?? this.reload());
    if (this.session) return this.session;
    const { session } = await this.server.request<History>("pillion.history", { new: true });
    this.session ??= session;
    return this.session;
  }

  /** Shows a conversation, by its id or title. */
  open(name: string): Promise<void> {
    return this.load(() => this.history(name));
  }

  startNew(): Promise<void> {
    return this.load(async () => undefined);
  }

  /** Draws this conversation again or, at first, the one that the workspace last showed. */
  reload(): Promise<void> {
    if (this.loading) return this.load(() => this.current());
    return this.load(() =>
      this.history(this.memory.get(remembered)).catch(() => this.history().catch(() => undefined)),
    );
  }

  /** Draws it again if another front has changed it. */
  async refresh(): Promise<void> {
    const { session, digest } = this;
    if (!session || this.held) return;
    const history = await this.history(session, 1).catch(() => undefined);
    if (history && digest === this.digest && new Digest(history.events).changed !== digest.changed) await this.reload();
  }

  /** Takes the last few of the turns that the page does not have, unless the page starts again meanwhile. */
  async earlier(): Promise<Turns | undefined> {
    const { session, digest, outlineEnd } = this;
    if (outlineEnd !== undefined) {
      const { events } = await this.server.request<History>("pillion.history", { session });
      if (digest !== this.digest) return undefined;
      this.unsent = events.filter(({ seq }) => seq < outlineEnd);
      this.outlineEnd = undefined;
    }
    return this.takePage();
  }

  /** Takes a live event, of any conversation. */
  add(event: Event): void {
    if (this.held) {
      this.held.push(event);
      return;
    }
    if (event.session !== this.session || !this.session) return;
    if (this.needsReload(event)) {
      void this.reload();
      return;
    }
    if (event.seq <= this.loadedSeq) return;
    this.digest.add(event);
    this.view.post({ type: "event", event });
    if (event.type === "turnStarted") void this.memory.update(remembered, this.session);
    if (event.type === "turnStarted" || event.type === "usage") this.changed.fire();
  }

  private needsReload(event: Event): boolean {
    if (event.type !== "turnStarted") return event.type === "rewound";
    const next = (this.digest.turns.at(-1)?.turn ?? 0) + 1;
    // Another front may have taken turns, or taken some back.
    const isOutOfStep = event.turn > next || (event.turn < next && event.seq > this.loadedSeq);
    return isOutOfStep || ++this.liveTurns > mostLiveTurns;
  }

  private takePage(): Turns {
    let turns = 0;
    const start = this.unsent.findLastIndex(({ type }) => type === "turnStarted" && ++turns === pageSize);
    const events = this.unsent.splice(Math.max(start, 0));
    return { events, hasEarlier: this.unsent.length > 0 };
  }

  /** Returns the `last` turns in full, and an outline of the others. */
  private history(session?: string, last = pageSize): Promise<History> {
    return this.server.request("pillion.history", { session, last });
  }

  /** One that has been deleted, or was never saved by a server that has since ended, gives way to a new one. */
  private async current(): Promise<History | undefined> {
    return this.session ? this.history(this.session).catch(() => undefined) : undefined;
  }

  /** Shows what `read` returns, after any earlier load. If it throws, the page stays as it is. */
  private load(read: () => Promise<History | undefined>): Promise<void> {
    this.held ??= [];
    const loaded = (this.loading ?? Promise.resolve()).then(async () => this.show(await read()));
    const loading = loaded
      .catch(() => undefined)
      .then(() => {
        if (this.loading !== loading) return;
        const held = this.held ?? [];
        this.held = undefined;
        for (const event of held) this.add(event);
      });
    this.loading = loading;
    return loaded;
  }

  private show(history: History | undefined): void {
    const isOther = history?.session !== this.session;
    this.session = history?.session;
    this.unsent = history?.events ?? [];
    this.digest = new Digest(this.unsent);
    this.loadedSeq = this.unsent.at(-1)?.seq ?? 0;
    this.liveTurns = 0;
    const page = this.takePage();
    this.outlineEnd = history?.outlined ? page.events[0]?.seq : undefined;
    this.view.post({ type: "open", ...page });
    void this.memory.update(remembered, this.session);
    if (isOther) this.switched.fire();
    this.changed.fire();
  }
}
