// Chromium for the Go tests: `node browser.mjs CHROMIUM` reads one JSON array a line, [timeout, action, ...arguments],
// and answers each with {text} or {error}. It ends with its input.

import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.argv[2],
  timeout: 0,
  // The page reaches nothing but the test's own code-server.
  args: [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--disable-gpu",
  ],
});
const page = await browser.newPage({ viewport: { width: 1200, height: 720 } });

// A selector that starts with this is looked up in the chat's page, which is a frame in a frame.
const inChat = "chat:";
const chat = page.frameLocator('iframe.webview[src*="pillion.pillion"]').frameLocator("#active-frame");

function all(selector, hasText) {
  return (selector.startsWith(inChat) ? chat : page).locator(selector.replace(inChat, ""), { hasText });
}
const find = (selector, text) => all(selector, text).first();

let meters;

/** Returns the milliseconds of CPU time used so far: by the window's main thread, by its layout, and by all of Chromium. */
async function cpuTime() {
  if (!meters) {
    meters = { page: await page.context().newCDPSession(page), browser: await browser.newBrowserCDPSession() };
    await meters.page.send("Performance.enable", { timeDomain: "threadTicks" });
  }
  const { metrics } = await meters.page.send("Performance.getMetrics");
  const { processInfo } = await meters.browser.send("SystemInfo.getProcessInfo");
  const metric = (wanted) => 1000 * metrics.find(({ name }) => name === wanted).value;
  return JSON.stringify({
    thread: metric("TaskDuration"),
    layout: metric("LayoutDuration") + metric("RecalcStyleDuration"),
    chromium: 1000 * processInfo.reduce((sum, one) => sum + one.cpuTime, 0),
  });
}

const actions = {
  cpuTime,
  open: (url) => page.goto(url),
  press: (keys) => page.keyboard.press(keys),
  type: (text) => page.keyboard.insertText(text),
  hover: (selector, text) => find(selector, text).hover(),
  click: (selector, text) => find(selector, text).click(),
  doubleClick: (selector, text) => find(selector, text).dblclick(),
  rightClick: (selector, text) => find(selector, text).click({ button: "right" }),
  screenshot: (path) => page.screenshot({ path }),
  // Drags the sidebar's edge until it is that wide.
  async narrowSidebar(width) {
    const sidebar = await page.locator(".part.sidebar").boundingBox();
    await page.mouse.move(sidebar.x + sidebar.width, 400);
    await page.mouse.down();
    await page.mouse.move(sidebar.x + Number(width), 400, { steps: 4 });
    await page.mouse.up();
  },
  resize: (width, height) => page.setViewportSize({ width: Number(width), height: Number(height) }),
  // Runs an expression in the chat's page.
  evaluate: (script) => chat.locator("body").evaluate(`(async () => ${script})()`).then(String),

  // Pastes a PNG through the real clipboard.
  async pastePicture(base64) {
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.evaluate((data) => {
      const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
      return navigator.clipboard.write([new ClipboardItem({ "image/png": new Blob([bytes], { type: "image/png" }) })]);
    }, base64);
    await page.keyboard.press("Control+v");
  },

  // The text of every match. The editor draws spaces as no-break spaces.
  read: async (selector) => (await all(selector).allInnerTexts()).join("\n").replaceAll("\u00a0", " "),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [timeout, action, ...args] = JSON.parse(line);
  page.setDefaultTimeout(Number(timeout));
  try {
    const result = await actions[action](...args);
    console.log(JSON.stringify({ text: typeof result === "string" ? result : "" }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await browser.close();
