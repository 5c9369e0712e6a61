// The language client: starting the server, its state, and its commands.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { State as ClientState, ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";
import type { Event } from "./events";
import { type Argument, isRunning, type Job, type Proposal, type State } from "./protocol";
import { messageOf, unlinked } from "./text";

/** Why there is no server, and the button that mends it. */
export interface Trouble {
  message: string;
  button: string;
  mend: () => Thenable<unknown>;
}

const untrusted: Trouble = {
  message: "pillion starts only once you trust this workspace.",
  button: "Manage Trust",
  mend: () => vscode.commands.executeCommand("workbench.trust.manage"),
};

const stopped: Trouble = {
  message: "pillion's server has stopped.",
  button: "Restart",
  mend: () => vscode.commands.executeCommand("pillion.editor.restart"),
};

function cannotRun(binary: string): Trouble {
  return {
    message: `Cannot run “${binary}”. Install pillion and run “pillion setup vscode”, or set pillion.path.`,
    button: "Open Setting",
    mend: () => vscode.commands.executeCommand("workbench.action.openSettings", "pillion.path"),
  };
}

const empty: State = { jobs: [], questions: [], proposals: [] };

export class Server {
  state = empty;
  trouble = vscode.workspace.isTrusted ? undefined : untrusted;
  /** Native replacements for commands that the server's lenses and code actions run. */
  readonly overrides = new Map<string, (argument: Argument) => Promise<unknown>>();

  private readonly changed = new vscode.EventEmitter<void>();
  private readonly streamed = new vscode.EventEmitter<Event>();
  private readonly launched = new vscode.EventEmitter<void>();
  private readonly ended = new vscode.EventEmitter<Job>();
  readonly onState = this.changed.event;
  readonly onEvent = this.streamed.event;
  readonly onLaunch = this.launched.event;
  readonly onDone = this.ended.event;

  private readonly log = vscode.window.createOutputChannel("pillion", { log: true });
  private starting?: Promise<LanguageClient | undefined>;

  /** `installedBy` is the binary that ran `pillion setup vscode`, if one did. */
  constructor(private readonly installedBy: string | undefined) {}

  get binary(): string {
    const chosen = vscode.workspace.getConfiguration("pillion").get<string>("path");
    if (chosen) return chosen.replace(/^~(?=[/\\])/, homedir);
    return this.installedBy && existsSync(this.installedBy) ? this.installedBy : "pillion";
  }

  proposal(id: unknown): Proposal | undefined {
    return this.state.proposals.find((proposal) => proposal.id === id);
  }

  /** Says whether there is a server, without waiting for one that is starting: a prompt box must open at once. */
  async available(): Promise<boolean> {
    return this.starting !== undefined || (await this.start()) !== undefined;
  }

  /** Returns the running client, or tells the user why there is none. */
  async start(): Promise<LanguageClient | undefined> {
    if (!vscode.workspace.isTrusted) {
      void this.report(untrusted);
      return undefined;
    }
    // The library restarts a server that crashes, but gives up after a few times.
    if ((await this.starting)?.state === ClientState.Stopped) this.starting = undefined;
    this.starting ??= this.launch();
    const client = await this.starting;
    if (!client) this.starting = undefined;
    return client;
  }

  async stop(): Promise<void> {
    const starting = this.starting;
    this.starting = undefined;
    await (await starting)?.dispose();
  }

  /** Runs a command such as "pillion.accept", and shows a refusal. */
  async execute(command: string, argument?: Argument): Promise<void> {
    const override = this.overrides.get(command);
    try {
      await (override ? override(argument ?? {}) : this.request(command, argument));
    } catch (error) {
      // Why there is no server has been said.
      if (!this.trouble) void vscode.window.showWarningMessage(unlinked(messageOf(error)));
    }
  }

  /** Returns a command's result, and throws its refusal. */
  async request<Result>(command: string, argument?: Argument): Promise<Result> {
    const client = await this.start();
    if (!client) throw new Error((this.trouble ?? stopped).message);
    return client.sendRequest(ExecuteCommandRequest.type, { command, arguments: argument ? [argument] : [] });
  }

  /** Starts a job, and returns it once it has ended. It throws if the server stops first. */
  async finish(command: string, argument: Argument): Promise<Job> {
    const { job: id } = await this.request<{ job: string }>(command, argument);
    const ended = () => this.state.jobs.find((job) => job.id === id && !isRunning(job));
    return (
      ended() ??
      new Promise((resolve, reject) => {
        const listener = this.onState(() => {
          const job = ended();
          if (!job && !this.trouble) return;
          listener.dispose();
          if (job) resolve(job);
          else reject(new Error(stopped.message));
        });
      })
    );
  }

  /** Returns a file's text as it is now, and with its pending hunks accepted. */
  async diff(proposal: string, path: string): Promise<{ before: string; after: string } | undefined> {
    return (await this.start())?.sendRequest("pillion/diff", { proposal, path });
  }

  private async launch(): Promise<LanguageClient | undefined> {
    const command = this.binary;
    try {
      await promisify(execFile)(command, ["--version"]);
    } catch (error) {
      this.log.error(String(error));
      void this.report(cannotRun(command));
      return undefined;
    }
    const client = new LanguageClient(
      "pillion",
      { command, args: ["lsp"] },
      {
        documentSelector: [{ scheme: "file" }],
        outputChannel: this.log,
        initializationOptions: { extension: true, hunkDiagnostics: false },
        middleware: {
          executeCommand: (name, args, next) =>
            args.length <= 1 && typeof args[0] !== "string" && name !== "pillion.status"
              ? this.execute(name, args[0])
              : next(name, args),
          // A hunk's lenses are ours, so that they are alike in its file and in a diff.
          provideCodeLenses: async (document, token, next) =>
            (await next(document, token))?.filter((lens) => lens.command?.arguments?.[0]?.hunks?.length !== 1),
          // Our status bar item shows progress, with a cancel.
          handleWorkDoneProgress: (token, progress, next) => progress.kind === "end" && next(token, progress),
        },
      },
    );
    client.onNotification("pillion/state", (state: State) => this.setState(state));
    client.onNotification("pillion/event", (event: Event) => this.streamed.fire(event));
    client.onNotification("pillion/done", (job: Job) => this.ended.fire(job));
    client.onDidChangeState(({ newState }) => {
      this.trouble = newState === ClientState.Stopped ? stopped : undefined;
      if (newState === ClientState.Running) this.launched.fire();
      else this.setState(empty);
    });
    // The library reports a failed start itself.
    return client.start().then(
      () => client,
      () => undefined,
    );
  }

  private async report(trouble: Trouble): Promise<void> {
    this.trouble = trouble;
    this.changed.fire();
    if (await vscode.window.showErrorMessage(trouble.message, trouble.button)) await trouble.mend();
  }

  private setState(state: State): void {
    this.state = state;
    this.changed.fire();
  }
}
