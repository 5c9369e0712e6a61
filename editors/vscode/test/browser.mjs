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

const find = (selector, text) => page.locator(selector, { hasText: text }).first();

const actions = {
  open: (url) => page.goto(url),
  press: (keys) => page.keyboard.press(keys),
  type: (text) => page.keyboard.insertText(text),
  hover: (selector, text) => find(selector, text).hover(),
  click: (selector, text) => find(selector, text).click(),
  rightClick: (selector, text) => find(selector, text).click({ button: "right" }),
  screenshot: (path) => page.screenshot({ path }),

  // The text of every match, also inside previews, which are frames. The editor draws spaces as no-break spaces.
  async read(selector) {
    const texts = await Promise.all(
      page.frames().map((frame) =>
        frame
          .locator(selector)
          .allInnerTexts()
          .catch(() => []),
      ),
    );
    return texts.flat().join("\n").replaceAll("\u00a0", " ");
  },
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
