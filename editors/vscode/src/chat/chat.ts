// The chat view. It joins the server, the conversation and the page, and works out what surrounds the transcript.

import { join } from "node:path";
import * as vscode from "vscode";
import type { Comments } from "../comments";
import type { Event } from "../events";
import {
  type Argument,
  type Choices,
  editSettings,
  isDecision,
  isRunning,
  type Job,
  nextSteps,
  type Slash,
  setUpModel,
} from "../protocol";
import type { Server } from "../server";
import { capitalized, line, messageOf } from "../text";
import { Attachments } from "./attachments";
import { cardOf } from "./cards";
import { Conversation } from "./conversation";
import { isFile, openLink, openPicture, readPicture } from "./links";
import type { Notice, Panel, ToPage } from "./messages";
import { Sender } from "./sender";
import { type Handlers, View } from "./view";

const noModel: Notice = { text: "No model is set up yet.", isError: false, actions: [setUpModel] };
const dismiss = { title: "Dismiss", command: "pillion.editor.dismiss" };

/** A tool call has a row of its own, so its name is not repeated. */
function progressOf({ progress }: Job): string {
  return /^([a-z]+_\w+|$)/.test(progress) ? "Working" : progress;
}

export class Chat {
  private readonly shown = new vscode.EventEmitter<void>();
  /** Fires when `shows` may have changed. */
  readonly onShown = this.shown.event;
  readonly sender: Sender;
  private readonly view = new View();
  private readonly conversation: Conversation;
  private readonly attachments: Attachments;

  private notice?: Notice;
  private choices?: Choices;
  /** Why there are no choices: the settings cannot be read. */
  private settingsFault?: Notice;
  private slashes: Slash[] = [];
  /** What the page was last sent of each type, as JSON. */
  private readonly sent = new Map<string, string>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly comments: Comments,
  ) {
    const { view } = this;
    const conversation = new Conversation(server, view, context.workspaceState);
    const attachments = new Attachments(join(context.globalStorageUri.fsPath, "pasted"), context.workspaceState);
    this.conversation = conversation;
    this.attachments = attachments;
    this.sender = new Sender({ server, view, conversation, attachments, fail: (error) => this.fail(error) });
  }

  register(): vscode.Disposable[] {
    const { server, view, conversation, attachments } = this;
    for (const command of ["pillion.search", "pillion.fetch", "pillion.see"]) {
      server.overrides.set(command, (argument) => this.lookUp(command, argument));
    }
    server.overrides.set("pillion.open", ({ job }) => this.open(server.state.jobs.find(({ id }) => id === job)));
    const draw = () => this.draw();
    return [
      view.register(this.context.extensionUri, this.handlers(), (error) => this.fail(error)),
      ...attachments.register(),
      ...[
        server.onState,
        conversation.onChange,
        attachments.onChange,
        this.sender.onChange,
        this.comments.onChange,
      ].map((on) => on(draw)),
      view.onVisibility(() => this.shown.fire()),
      conversation.onSwitch(() => {
        this.notice = undefined;
        attachments.offerPlace();
        this.shown.fire();
      }),
      server.onEvent((event) => this.follow(event)),
      server.onDone((job) => this.conclude(job)),
      server.onLaunch(() => view.isStarted && this.start()),
      vscode.workspace.onDidSaveTextDocument(() => this.settingsFault && this.readChoices()),
      // Set-up runs in a terminal, and so may a turn of this conversation.
      vscode.window.onDidCloseTerminal(() => view.isStarted && this.refresh()),
    ];
  }

  /** The commands, by their names after "pillion.editor.". */
  commands(): Record<string, (argument?: never) => Promise<void>> {
    const { server, view, conversation, attachments, sender } = this;
    const thenFocus = async (change: () => unknown) => {
      await change();
      await view.focus();
    };
    const commands = {
      chat: () => view.focus(),
      open: () => this.open(),
      newConversation: () => Promise.all([conversation.startNew(), view.focus()]),
      conversations: () => sender.pickSession(),
      model: () => sender.pickAnswerer(),
      role: () => sender.pickRole(),
      retry: () => sender.ask({ retry: true }),
      rewind: (named?: { turn?: number }) => sender.rewind(named?.turn),
      attach: () => thenFocus(() => attachments.pick()),
      addSelection: () => thenFocus(() => attachments.addSelection()),
      addFile: (uri: vscode.Uri) => thenFocus(() => attachments.addFile(uri)),
      stop: () => this.stop(),
      dismiss: () => this.say(undefined),
      mend: () => server.trouble?.mend(),
    };
    const showingFailure = (run: (argument: never) => unknown) => async (argument?: never) => {
      try {
        await run(argument as never);
      } catch (error) {
        this.fail(error);
      }
    };
    return Object.fromEntries(Object.entries(commands).map(([name, run]) => [name, showingFailure(run)]));
  }

  /** Says whether the user can see what a job asks, and how it ends. */
  shows(job: Job): boolean {
    return this.view.isVisible && this.conversation.owns(job);
  }

  reveal(): Promise<void> {
    return this.view.reveal();
  }

  private handlers(): Handlers {
    const { server, conversation, attachments, sender } = this;
    return {
      ready: () => this.start(),
      refresh: () => this.refresh(),
      earlier: () => conversation.earlier(),
      send: (text, retry) => {
        this.say(undefined);
        return sender.send(text, retry ? { retry } : {});
      },
      ask: async (fields) => void (await sender.ask(fields)),
      run: async (command, argument) => {
        if (command.startsWith("pillion.editor.")) await vscode.commands.executeCommand(command, argument);
        else await server.execute(command, argument);
      },
      complete: async (text) => (await server.request<{ names: string[] }>("pillion.complete", { text })).names,
      attachName: (name) => attachments.addName(name),
      attachPicture: (dataUrl) => attachments.addPasted(dataUrl),
      detach: (id) => attachments.remove(id),
      files: (names) => names.filter((name) => isFile(server, name)),
      openLink: (target) => openLink(server, target),
      picture: (path) => readPicture(server, path),
      openPicture: (path) => openPicture(server, path),
      copy: (text) => vscode.env.clipboard.writeText(text),
    };
  }

  /** Fills a page that has just started, or whose server has. */
  private async start(): Promise<void> {
    this.sent.clear();
    this.draw();
    if (this.server.trouble) return;
    await Promise.all([this.conversation.reload(), this.readChoices()]);
  }

  private async refresh(): Promise<void> {
    if (!this.server.trouble) await Promise.all([this.conversation.refresh(), this.readChoices()]);
  }

  private async readChoices(): Promise<void> {
    try {
      const hadNone = this.settingsFault || this.choices?.answerers.length === 0;
      this.choices = await this.sender.choices();
      this.slashes = (await this.server.request<{ slashes: Slash[] }>("pillion.slashes")).slashes;
      if (hadNone && this.choices.answerers.length > 0) this.notice = undefined;
      this.settingsFault = undefined;
    } catch (error) {
      this.settingsFault = { text: capitalized(messageOf(error)), isError: true, actions: [editSettings] };
    }
    this.draw();
  }

  /** Runs a search, or reads a page or a picture, as part of the conversation. */
  private async lookUp(command: string, argument: Argument): Promise<void> {
    await this.server.request(command, { ...argument, session: await this.conversation.id() });
    await this.reveal();
  }

  /** Shows a job's conversation, or else its document. */
  private async open(job?: Job): Promise<void> {
    if (job?.session && job.session !== this.conversation.session) await this.conversation.open(job.session);
    if (job?.document && !job.session) await vscode.window.showTextDocument(vscode.Uri.parse(job.document));
    else await this.reveal();
  }

  private async stop(): Promise<void> {
    const job = this.running();
    if (job) await this.server.execute("pillion.cancel", { job: job.id });
  }

  private running(): Job | undefined {
    return this.server.state.jobs.find((job) => isRunning(job) && !isDecision(job) && this.conversation.owns(job));
  }

  /** A turn that starts from a code action or a lens brings its conversation into view. */
  private follow(event: Event): void {
    const { conversation } = this;
    if (event.type === "turnStarted" && event.session) {
      this.notice = undefined;
      if (event.session !== conversation.session) conversation.open(event.session).catch((error) => this.fail(error));
      void this.reveal();
    }
    conversation.add(event);
    this.sender.add(event);
  }

  /** Says of a job's end what the transcript does not. */
  private conclude(job: Job): void {
    if (!this.conversation.owns(job)) return;
    const isTurn = this.sender.begun.has(job.id);
    // A turn has its buttons in the transcript, and a message that began none is back in the composer.
    const isOwnMessage = isTurn || job.kind === "ask";
    const actions = [...(job.needsSetup ? [setUpModel] : []), ...(isOwnMessage ? [] : nextSteps(job))];
    const isError = job.state === "failed";
    const text = isTurn ? "The model's settings need mending." : capitalized(job.error ?? job.message ?? "");
    if (actions.length > 0 || (isError && !isTurn)) this.say({ text, isError, actions: [...actions, dismiss] });
    else if (!isTurn) this.say(undefined);
    // An agent's commands are known once it has run, and a failure may be the settings'.
    if (isTurn || isError) void this.readChoices();
    // It may have been refused because another front has taken a turn.
    if (isError && !isTurn) void this.conversation.refresh();
    // The job's marker in the source only offers to show it.
    if (this.view.isVisible && job.actions.some(({ command }) => command === "pillion.dismiss")) {
      void this.server.execute("pillion.dismiss", { job: job.id });
    }
  }

  private fail(error: unknown): void {
    void this.reveal();
    if (this.server.trouble) return;
    this.say({ text: capitalized(messageOf(error)), isError: true, actions: [dismiss] });
    void this.readChoices(); // which finds out whether the settings are at fault
  }

  private say(notice: Notice | undefined): void {
    this.notice = notice;
    this.draw();
  }

  private draw(): void {
    const { server, conversation, comments } = this;
    const own = server.state.proposals.filter(({ session }) => session && session === conversation.session);
    this.view.describe(line(conversation.digest.turns[0]?.prompt ?? "", 60));
    this.update({ type: "panel", panel: this.panel() });
    this.update({ type: "cards", cards: own.map((proposal) => cardOf(proposal, comments.on(proposal))) });
  }

  private update(message: ToPage): void {
    const json = JSON.stringify(message);
    if (this.sent.get(message.type) !== json) this.view.post(message);
    this.sent.set(message.type, json);
  }

  private panel(): Panel {
    const { server, conversation, sender } = this;
    const header = conversation.digest.meter.header();
    const model = sender.answerer?.label ?? (header.model || this.choices?.answerers[0]?.label);
    const jobs = server.state.jobs.filter((job) => conversation.owns(job));
    const running = this.running();
    return {
      header: { ...header, model: model ?? "" },
      role: sender.role,
      progress: running && progressOf(running),
      queued: sender.queued(),
      questions: server.state.questions.filter((question) => jobs.some(({ id }) => id === question.job)),
      notice: this.trouble() ?? this.settingsFault ?? this.notice ?? (this.choices && !model ? noModel : undefined),
      chips: this.attachments.chips(),
      slashes: this.slashes,
    };
  }

  private trouble(): Notice | undefined {
    const { trouble } = this.server;
    const actions = [{ title: trouble?.button ?? "", command: "pillion.editor.mend" }];
    return trouble && { text: trouble.message, isError: true, actions };
  }
}
