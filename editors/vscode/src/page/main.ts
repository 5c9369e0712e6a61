// The chat's page. It runs in a webview, draws what the extension sends, and keeps nothing but the draft.

import "@vscode/codicons/dist/codicon.css";
import "./style/base.css";
import "./style/transcript.css";
import "./style/card.css";
import "./style/composer.css";
import "./style/code.css";
import type { ToPage } from "../chat/messages";
import { Cards } from "./cards";
import { Composer } from "./composer";
import { Dock } from "./dock";
import { call, settle } from "./host";
import { followLinks } from "./links";
import { Transcript } from "./transcript";

const cards = new Cards();
const transcript: Transcript = new Transcript({ cards, edit: (prompt) => composer.edit(prompt) });
const composer = new Composer(transcript);
const dock = new Dock(() => composer.focus());
document.body.append(dock.header.element, transcript.element, dock.element, composer.element);

function receive(message: ToPage): void {
  switch (message.type) {
    case "open":
      composer.keepAsNew();
      transcript.open(message);
      break;
    case "event":
      if (message.event.type === "turnStarted") composer.keepAsNew();
      transcript.add(message.event);
      break;
    case "cards":
      cards.update(message.cards);
      break;
    case "panel":
      transcript.setRunning(!!message.panel.progress);
      dock.update(message.panel);
      composer.update(message.panel);
      break;
    case "draft":
      composer.giveBack(message.text);
      break;
    case "focus":
      composer.focus();
      break;
    case "help":
      composer.help();
      break;
    case "reply":
      settle(message.id, message.result);
  }
}

addEventListener("message", ({ data }: MessageEvent<ToPage[]>) => {
  for (const message of data) {
    try {
      receive(message);
    } catch (error) {
      // Nothing is sent twice, so the rest of the batch must still be drawn.
      reportError(error);
    }
  }
});
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented || event.isComposing) return;
  if (!composer.endEditing()) void call("run", "pillion.editor.stop");
});
// A key binding cannot tell that a webview view has the focus, so the page takes this key before VS Code hears of it.
document.addEventListener("keydown", (event) => {
  const command = navigator.userAgent.includes("Mac") ? event.metaKey : event.ctrlKey;
  if (event.key !== "n" || !command || event.altKey || (event.metaKey && event.ctrlKey)) return;
  event.preventDefault();
  event.stopPropagation();
  void call("run", "pillion.editor.newConversation");
});
addEventListener("focus", () => void call("refresh"));
followLinks();
void call("ready");
