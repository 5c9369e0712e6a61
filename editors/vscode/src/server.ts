// The language client: starting the server, its state, and its commands.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { State as ClientState, ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";
import type { Job, Proposal, State } from "./protocol";
import { unlinked } from "./text";

/** The object that one of the server's commands takes. */
export type Argument = Record<string, unknown>;

const empty: State = { jobs: [], questions: [], proposals: [] };

export class Server {
  state = empty;
  /** Native replacements for commands that the server's lenses and code actions run. */
  readonly overrides = new Map<string, (argument: Argument) => Promise<unknown>>();

  private readonly changed = new vscode.EventEmitter<void>();
  private readonly streamed = new vscode.EventEmitter<{ job: string; text: string }>();
  private readonly ended = new vscode.EventEmitter<Job>();
  readonly onState = this.changed.event;
  readonly onText = this.streamed.event;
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
      void offer("pillion starts only once you trust this workspace.", "Manage Trust", "workbench.trust.manage");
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
      if (override) {
        await override(argument ?? {});
      } else {
        const client = await this.start();
        await client?.sendRequest(ExecuteCommandRequest.type, { command, arguments: argument ? [argument] : [] });
      }
    } catch (error) {
      void vscode.window.showWarningMessage(unlinked(error instanceof Error ? error.message : String(error)));
    }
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
      const message = `Cannot run “${command}”. Install pillion and run “pillion setup vscode”, or set pillion.path.`;
      void offer(message, "Open Setting", "workbench.action.openSettings", "pillion.path");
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
          // Our status bar item shows progress, with a cancel.
          handleWorkDoneProgress: (token, progress, next) => progress.kind === "end" && next(token, progress),
        },
      },
    );
    client.onNotification("pillion/state", (state: State) => this.setState(state));
    client.onNotification("pillion/text", (piece: { job: string; text: string }) => this.streamed.fire(piece));
    client.onNotification("pillion/done", (job: Job) => this.ended.fire(job));
    client.onDidChangeState(({ newState }) => newState === ClientState.Stopped && this.setState(empty));
    // The library reports a failed start itself.
    return client.start().then(
      () => client,
      () => undefined,
    );
  }

  private setState(state: State): void {
    this.state = state;
    this.changed.fire();
  }
}

async function offer(message: string, button: string, command: string, ...args: unknown[]): Promise<void> {
  if (await vscode.window.showErrorMessage(message, button)) await vscode.commands.executeCommand(command, ...args);
}
