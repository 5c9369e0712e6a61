// Runs before a page's own scripts, and defines __pillionIdle: the milliseconds
// for which the page has had nothing to do.
(() => {
  const longestWait = 2000; // a longer timer is housekeeping, not drawing
  const deepestChain = 3; // timers that keep setting timers are a loop
  const { setTimeout: set, clearTimeout: clear } = window;
  const now = performance.now.bind(performance);
  const pending = new Set();
  let lastChange = now();
  let depth = 0;

  window.setTimeout = (callback, delay, ...args) => {
    if (typeof callback !== "function") return set(callback, delay, ...args);
    const ownDepth = depth + 1;
    const id = set(() => {
      if (pending.delete(id)) lastChange = now();
      depth = ownDepth;
      try {
        callback.apply(window, args);
      } finally {
        depth = 0;
      }
    }, delay);
    if (!(delay > longestWait) && ownDepth <= deepestChain) pending.add(id);
    return id;
  };
  window.clearTimeout = window.clearInterval = (id) => {
    pending.delete(id);
    clear(id);
  };

  const observer = new MutationObserver(() => (lastChange = now()));
  const observe = (root) => observer.observe(root, { subtree: true, childList: true, characterData: true });
  const { attachShadow } = Element.prototype;
  observe(document);
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    observe(root);
    return root;
  };

  // Nothing tells when an interval, a worker or a socket will draw, so a page that has one is waited for while it is blank.
  let mayDrawLater = false;
  const noting = (use) => (...args) => {
    mayDrawLater = true;
    return use(...args);
  };
  for (const name of ["setInterval", "Worker", "WebSocket"]) {
    window[name] = new Proxy(window[name], { apply: noting(Reflect.apply), construct: noting(Reflect.construct) });
  }
  const isBlank = () => /^(loading\W*)?$/i.test(document.body?.innerText.trim() ?? "");
  const awaitsContent = () => mayDrawLater && now() - lastChange < longestWait && isBlank();

  const isBusy = () => pending.size > 0 || document.readyState !== "complete" || document.fonts.status !== "loaded" || awaitsContent();
  Object.defineProperty(window, "__pillionIdle", { value: () => (isBusy() ? 0 : now() - lastChange) });
})();
