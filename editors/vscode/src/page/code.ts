// Syntax colours.

import hljs from "highlight.js/lib/common";

/** Longer code stays plain, so that colouring it never holds up typing. */
const mostCharacters = 20_000;

/** Colours an element's text. `language` is a name or a file's extension; an unknown one leaves it plain. */
export function colour<Made extends HTMLElement>(made: Made, language: string): Made {
  const code = made.textContent ?? "";
  if (code.length <= mostCharacters && hljs.getLanguage(language)) {
    made.innerHTML = hljs.highlight(code, { language, ignoreIllegals: true }).value;
  }
  return made;
}
