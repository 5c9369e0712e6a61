// The commands that act on a proposal. Each works out which hunks are meant, and leaves the rest to the server.

import * as vscode from "vscode";
import { openAt } from "./chat/links";
import type { Comments } from "./comments";
import { afterScheme, type Diffs, side } from "./diffs";
import type { HunkEditor } from "./edit";
import { type Located, locate, pendingIn, yours } from "./hunks";
import { choose, prompt } from "./input";
import { type File, type Hunk, type HunkRef, isPending, type Proposal, refOf } from "./protocol";
import type { Server } from "./server";
import { line } from "./text";
import type { Texts } from "./texts";
import { hunksUnder, type Node } from "./tree";

/** What VS Code passes to a command: a row of the Proposals view, or the resource under an editor's button. */
type Clicked = Node | vscode.Uri;

interface Parts {
  server: Server;
  diffs: Diffs;
  texts: Texts;
  comments: Comments;
  hunkEditor: HunkEditor;
}

/** Returns a proposal's verdict in full, with all that its check printed. */
function report({ notes, check }: Proposal): string {
  const output = check?.output ? `\n$ ${check.command}\n${check.output}` : "";
  return `${notes.map(({ text }) => text).join("\n")}\n${output}`;
}

export function reviewCommands({ server, diffs, texts, comments, hunkEditor }: Parts) {
  function chooseAmong(proposals: Proposal[]): Promise<Proposal | undefined> {
    return choose(proposals, "No proposal is pending.", ({ id, summary }) => `${summary} (${id})`);
  }

  /** The proposal of a clicked row or diff, or of the active diff, or else the user's choice. */
  async function pick(clicked?: Clicked): Promise<Proposal | undefined> {
    // A button above a diff does not say which group it is in, and that need not be the active one.
    if (clicked instanceof vscode.Uri) return chooseAmong(diffs.visible());
    const pending = server.state.proposals.filter(({ state }) => state === "pending");
    return clicked?.proposal ?? diffs.active() ?? chooseAmong(pending);
  }

  function decide(command: string, proposal: Proposal, hunks?: Hunk[]): Promise<void> {
    return server.execute(command, refOf(proposal, hunks));
  }

  async function decideAll(command: string, clicked?: Clicked): Promise<void> {
    const proposal = await pick(clicked);
    if (proposal) await decide(command, proposal);
  }

  /** The pending hunks under the selection. If several proposals have some there, the user picks one. */
  async function atCursor(): Promise<Located[]> {
    const editor = vscode.window.activeTextEditor;
    const here = !editor
      ? []
      : pendingIn(server, editor.document.uri).filter(
          ({ first, last }) => first <= editor.selection.end.line && last >= editor.selection.start.line,
        );
    if (here.length === 0) {
      vscode.window.setStatusBarMessage("No pending hunk is at the cursor.", 5000);
      return [];
    }
    const proposal = await chooseAmong([...new Set(here.map((placed) => placed.proposal))]);
    return here.filter((placed) => placed.proposal === proposal);
  }

  async function decideAtCursor(command: string): Promise<void> {
    const here = await atCursor();
    if (here[0])
      await decide(
        command,
        here[0].proposal,
        here.map(({ hunk }) => hunk),
      );
  }

  /** Makes a command on one hunk: that of a row, a lens or a card, or else the one at the cursor. */
  function onHunk(run: (located: Located) => Promise<unknown>) {
    return async (named?: Node | HunkRef) => {
      const ref = named && "file" in named ? refOf(named.proposal, hunksUnder(named)) : (named as HunkRef | undefined);
      const located = ref ? locate(server, ref) : (await atCursor())[0];
      if (located) await run(located);
    };
  }

  async function open({ proposal, file, hunk }: Located): Promise<void> {
    if (hunk.state !== "conflict") return diffs.open(proposal, file, lineOf(proposal, file, hunk));
    await texts.compare(`Yours ↔ ${line(proposal.summary, 40)}`, file.path, yours(file, hunk), hunk.new);
  }

  async function review(known?: Proposal): Promise<void> {
    const proposal = known ?? (await pick());
    if (proposal?.state !== "pending") return;
    await vscode.commands.executeCommand("pillion.proposals.focus");
    await diffs.review(proposal);
  }
  server.overrides.set("pillion.review", async ({ proposal: id }) => {
    const named = server.proposal(id);
    if (id && !named) throw new Error(`Proposal ${id} is no longer pending.`);
    await review(named);
  });

  /** A hunk's line in the proposed text, or in the file if it has been decided. */
  function lineOf(proposal: Proposal, file: File, hunk?: Hunk): number {
    const proposed = pendingIn(server, side(afterScheme, proposal, file));
    return proposed.find((placed) => placed.hunk.number === hunk?.number)?.first ?? hunk?.range.start.line ?? 0;
  }

  const where = (node: Node, keep: (hunk: Hunk) => boolean) => hunksUnder(node).filter(keep);
  return {
    review: () => review(),
    acceptAll: (clicked?: Clicked) => decideAll("pillion.accept", clicked),
    rejectAll: (clicked?: Clicked) => decideAll("pillion.reject", clicked),
    acceptHunk: () => decideAtCursor("pillion.accept"),
    rejectHunk: () => decideAtCursor("pillion.reject"),
    undo: () => server.execute("pillion.undo"),

    accept: (node: Node) => decide("pillion.accept", node.proposal, where(node, isPending)),
    reject: (node: Node) => decide("pillion.reject", node.proposal, where(node, isPending)),
    undoItem: (node: Node) =>
      decide(
        "pillion.undo",
        node.proposal,
        where(node, ({ state }) => state === "accepted"),
      ),
    redo: (node: Node) =>
      decide(
        "pillion.refine",
        node.proposal,
        where(node, ({ state }) => state === "conflict"),
      ),

    async refine(clicked?: Clicked) {
      const proposal = await pick(clicked);
      const text = proposal && (await prompt(`Refine · ${line(proposal.summary, 60)}`, "What should be different?"));
      if (!text) return;
      await server.execute("pillion.refine", { proposal: proposal.id, revision: proposal.revision, prompt: text });
    },
    async check(clicked?: Node) {
      const proposal = await pick(clicked);
      if (proposal) await server.execute("pillion.check", { proposal: proposal.id });
    },
    restore: (node: Node) =>
      decide(
        "pillion.restore",
        node.proposal,
        where(node, ({ state }) => state === "rejected"),
      ),
    openHunk: onHunk(open),
    editHunk: onHunk((located) => hunkEditor.open(located)),
    comment: onHunk((located) => comments.write(located)),
    async sendComments(ref?: HunkRef) {
      const commented = server.state.proposals.filter((one) => comments.on(one).size > 0);
      const proposal = ref
        ? server.proposal(ref.proposal)
        : await choose(commented, "No hunk has a comment.", (one) => one.summary);
      if (proposal) await comments.send(proposal);
    },
    async openItem({ proposal, note, action, file, hunk, error }: Node) {
      const first = hunk ?? file?.hunks.find(isPending) ?? file?.hunks[0];
      if (action) await server.execute(action.command, action.arguments?.[0]);
      else if (note) await texts.show(`Verdict on ${proposal.id}`, report(proposal));
      else if (file && first) await open({ proposal, file, hunk: first });
      else if (error) await openAt(vscode.Uri.joinPath(vscode.Uri.parse(proposal.root), error.path), error.line);
      else await review(proposal);
    },
  };
}
