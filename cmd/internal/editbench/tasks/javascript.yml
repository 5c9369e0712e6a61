test:
  file: hidden_check.mjs
  command: [node, hidden_check.mjs]
  text: |
    import { deepStrictEqual as eq, throws } from "node:assert";
    const loaded = await import("./PROJECT.js");
    const m = loaded.default ?? loaded;
    CHECKS
projects:
  - name: cart
    set: tuning
    files:
      cart.js: |
        const SHIPPING = 5;

        // Adds up the prices of a cart's items.
        function subtotal(items) {
          let sum = 0;
          for (const item of items) {
            sum += item.price;
          }
          return sum;
        }

        function shipping(amount) {
          return SHIPPING;
        }

        function formatPrice(amount) {
          return '$' + amount;
        }

        module.exports = { subtotal, shipping, formatPrice };
    keeps: |
      eq(m.subtotal([{ price: 2, quantity: 1 }, { price: 3, quantity: 1 }]), 5);
      eq(m.shipping(10), 5);
      eq(m.formatPrice(1.25), "$1.25");
    tasks:
      - name: quantity
        prompt: In cart.js, subtotal ignores each item's quantity. Multiply the price by it.
        checks: 'eq(m.subtotal([{ price: 2, quantity: 3 }]), 6);'
        solution: {"item.price": "item.price * item.quantity"}
      - name: free
        prompt: Make shipping in cart.js return 0 when the amount is 100 or more.
        checks: eq([m.shipping(100), m.shipping(99)], [0, 5]);
        solution: {"return SHIPPING": "return amount >= 100 ? 0 : SHIPPING"}
      - name: decimals
        prompt: formatPrice should always show two decimals.
        checks: eq(m.formatPrice(3), "$3.00");
        solution: {"+ amount": "+ amount.toFixed(2)"}
      - name: add
        prompt: Add a function isEmpty(items) to cart.js that tells whether there are no items, and export it.
        checks: eq([m.isEmpty([]), m.isEmpty([{}])], [true, false]);
        solution: {"module.exports = {": "const isEmpty = (items) => items.length === 0;\nmodule.exports = { isEmpty,"}
  - name: queue
    set: tuning
    files:
      package.json: '{"type": "module"}'
      queue.js: |
        export class Queue {
          constructor() {
            this.items = [];
          }

          push(item) {
            this.items.push(item);
          }

          // Removes and returns the oldest item.
          next() {
            return this.items.pop();
          }
        }

        export function range(n) {
          const numbers = [];
          for (let i = 0; i <= n; i++) {
            numbers.push(i);
          }
          return numbers;
        }

        export const greet = (name) => `Hello, ${name}!`;
    keeps: |
      const q = new m.Queue();
      q.push(1);
      eq([q.next(), m.range(3)[2], m.greet("Al")], [1, 2, "Hello, Al!"]);
    tasks:
      - name: order
        prompt: In queue.js, next returns the newest item, but it should return the oldest. Fix it.
        checks: q.push(1); q.push(2); eq([q.next(), q.next()], [1, 2]);
        solution: {"pop()": "shift()"}
      - name: off-by-one
        prompt: range in queue.js should stop before n, so that range(3) is [0, 1, 2].
        checks: eq(m.range(3), [0, 1, 2]);
        solution: {"<= n": "< n"}
      - name: default
        prompt: In queue.js, give the name parameter of greet the default value "world".
        checks: eq(m.greet(), "Hello, world!");
        solution: {"(name) =>": "(name = 'world') =>"}
      - name: method
        prompt: Add a method size() to Queue in queue.js that returns the number of items.
        checks: q.push(1); q.push(1); eq(q.size(), 2);
        solution: {"  push(item) {": "  size() {\n    return this.items.length;\n  }\n\n  push(item) {"}
  - name: users
    set: tuning
    files:
      users.js: |
        const ADULT_AGE = 18;

        function fullName(user) {
          return user.first + user.last;
        }

        // Says whether the user may sign a contract.
        function isAdult(user) {
          return user.age > ADULT_AGE;
        }

        function findByEmail(users, email) {
          return users.find((user) => user.email === email);
        }

        function ages(users) {
          return users.map((user) => user.age);
        }

        module.exports = { fullName, isAdult, findByEmail, ages };
    keeps: |
      const al = { first: "Al", last: "Bo", age: 40, email: "al@example.com" };
      eq([m.fullName(al).replace(" ", ""), m.isAdult(al), m.isAdult({ age: 3 })], ["AlBo", true, false]);
      eq([m.findByEmail([al], al.email), m.ages([al])], [al, [40]]);
    tasks:
      - name: space
        prompt: In users.js, fullName should put a space between the first and last name.
        checks: eq(m.fullName(al), "Al Bo");
        solution: {"user.first +": "user.first + ' ' +"}
      - name: boundary
        prompt: isAdult is false for someone who is exactly 18. It should be true.
        checks: 'eq([m.isAdult({ age: 18 }), m.isAdult({ age: 17 })], [true, false]);'
        solution: {"> ADULT": ">= ADULT"}
      - name: case
        prompt: Make findByEmail in users.js ignore upper and lower case.
        checks: 'eq(m.findByEmail([al], "AL@example.com"), al); eq(m.findByEmail([{ email: "B@x" }], "b@x"), { email: "B@x" });'
        solution: {"user.email === email": "user.email.toLowerCase() === email.toLowerCase()"}
      - name: add
        prompt: Add a function emails(users) to users.js that returns every user's email, and export it.
        checks: eq(m.emails([al]), [al.email]);
        solution: {"module.exports = {": "const emails = (users) => users.map((u) => u.email);\nmodule.exports = { emails,"}
  - name: counter
    set: tuning
    files:
      package.json: '{"type": "module"}'
      counter.js: |
        export class Counter {
          constructor() {
            this.value = 0;
          }

          increment() {
            this.value += 1;
          }

          decrement() {
            this.value -= 1;
          }
        }

        // Returns a sorted copy.
        export function sortNumbers(numbers) {
          return [...numbers].sort();
        }

        export function divide(a, b) {
          return a / b;
        }
    keeps: |
      const c = new m.Counter();
      c.increment(); c.increment(); c.decrement();
      eq([c.value, m.sortNumbers([2, 1]), m.divide(6, 3)], [1, [1, 2], 2]);
    tasks:
      - name: floor
        prompt: In counter.js, decrement must never take the value below zero.
        checks: c.decrement(); c.decrement(); eq(c.value, 0);
        solution: {"this.value -= 1": "this.value = Math.max(0, this.value - 1)"}
      - name: numeric
        prompt: sortNumbers in counter.js puts 10 before 9. Make it sort numerically.
        checks: eq(m.sortNumbers([10, 9, 1]), [1, 9, 10]);
        solution: {"sort()": "sort((a, b) => a - b)"}
      - name: throw
        prompt: In counter.js, make divide throw an Error when b is 0.
        checks: throws(() => m.divide(1, 0));
        solution: {"  return a / b": "  if (b === 0) throw new Error('b is 0');\n  return a / b"}
      - name: method
        prompt: Add a method reset() to Counter in counter.js that sets the value back to 0.
        checks: c.reset(); eq(c.value, 0);
        solution: {"  increment() {": "  reset() {\n    this.value = 0;\n  }\n\n  increment() {"}
  - name: links
    set: tuning
    files:
      package.json: "{\"type\": \"module\"}\n"
      links.js: |
        const BASE = 'https://example.com';

        export const isSecure = (url) => url.startsWith('http');

        export const toQuery = (params) =>
          Object.entries(params)
            .map(([key, value]) => `${key}=${value}`)
            .join('&');

        /** Returns the address of a page of the site. */
        export function pageUrl(path, params) {
          const query = toQuery(params);
          return query ? `${BASE}/${path}?${query}` : `${BASE}/${path}`;
        }

        export function ext(path) {
          return path.split('.')[1];
        }
    keeps: |
      eq([m.isSecure("https://a"), m.isSecure("ftp://a"), m.toQuery({ a: 1, b: "x" })], [true, false, "a=1&b=x"]);
      eq([m.pageUrl("p", {}), m.pageUrl("p", { a: 1 })], ["https://example.com/p", "https://example.com/p?a=1"]);
      eq(m.ext("a.png"), "png");
    tasks:
      - name: secure
        prompt: isSecure says true for plain http:// links. Only https should pass.
        checks: eq(m.isSecure("http://a"), false);
        solution: {"('http')": "('https:')"}
      - name: encode
        prompt: URL-encode the values in toQuery (links.js)
        checks: 'eq(m.toQuery({ q: "a&b" }), "q=a%26b");'
        solution: {"${value}": "${encodeURIComponent(value)}"}
      - name: optional
        prompt: Calling pageUrl('about') without params throws. Make params optional in links.js.
        checks: eq(m.pageUrl("about"), "https://example.com/about");
        solution: {"path, params)": "path, params = {})"}
      - name: last-dot
        prompt: In links.js, ext('app.min.js') returns 'min' but I expect 'js'.
        checks: eq([m.ext("app.min.js"), m.ext("a.b.c.d")], ["js", "d"]);
        solution: {"[1]": ".pop()"}
  - name: cache
    set: tuning
    files:
      cache.js: |
        'use strict';

        class Cache {
          constructor() {
            this.entries = new Map();
            this.hits = 0;
          }

          set(key, value) {
            this.entries.set(key, value);
          }

          get(key) {
            if (this.entries.has(key)) {
              this.hits++;
            }
            return this.entries.get(key);
          }

          clear() {
            this.entries.clear();
          }
        }

        function mk(user, page) {
          return user + ':' + page;
        }

        function cachedPage(cache, user, page) {
          return cache.get(mk(user, page));
        }

        module.exports = { Cache, mk, cachedPage };
    keeps: |
      const c = new m.Cache();
      c.set("old", 0); c.clear(); c.set("u:1", "x");
      eq([m.cachedPage(c, "u", 1), c.get("old"), c.hits], ["x", undefined, 1]);
    tasks:
      - name: reset
        prompt: clear() in cache.js forgets to reset the hit counter
        checks: c.clear(); eq(c.hits, 0);
        solution: {"entries.clear();": "entries.clear();\n    this.hits = 0;"}
      - name: delete
        prompt: Add a delete(key) method to the cache in cache.js.
        checks: c.set("k", 1); c.delete("k"); eq([c.get("k"), c.get("u:1")], [undefined, "x"]);
        solution: {"  clear() {": "  delete(key) {\n    this.entries.delete(key);\n  }\n\n  clear() {"}
      - name: misses
        prompt: In cache.js, count misses as well as hits, in this.misses.
        checks: eq(c.misses, 1); c.get("u:1"); c.get("no"); eq(c.misses, 2);
        solution: {"this.hits = 0;": "this.hits = 0;\n    this.misses = 0;", "this.hits++;\n    }": "this.hits++;\n    } else {\n      this.misses++;\n    }"}
      - name: rename
        prompt: mk is a bad name. Rename it to makeKey everywhere in cache.js.
        checks: eq([m.makeKey("a", 1), m.mk], ["a:1", undefined]);
        solution: {mk: makeKey}
  - name: pages
    set: reported
    files:
      pages.js: |
        const PAGE_SIZE = 10;

        function pageCount(total) {
          return Math.floor(total / PAGE_SIZE);
        }

        // Pages are numbered from 1.
        function pageOf(items, page) {
          const start = (page - 1) * PAGE_SIZE;
          return items.slice(start, start + PAGE_SIZE);
        }

        function label(count) {
          return `${count} results`;
        }

        module.exports = { pageCount, pageOf, label };
    keeps: |
      eq([m.pageCount(0), m.pageOf([1, 2], 1), m.pageOf([1, 2], 2), m.label(3)], [0, [1, 2], [], "3 results"]);
    tasks:
      - name: round
        prompt: pageCount drops the last page when it is not full. It has to round up.
        checks: eq([m.pageCount(11), m.pageCount(20)], [2, 2]);
        solution: {floor: ceil}
      - name: size
        prompt: show 25 items per page in pages.js
        checks: eq(m.pageOf(Array(60).fill(0), 1).length, 25);
        solution: {"= 10": "= 25"}
      - name: singular
        prompt: label in pages.js says "1 results". Use "1 result" for one.
        checks: eq([m.label(1), m.label(0)], ["1 result", "0 results"]);
        solution: {"return `${count}": "return count === 1 ? '1 result' : `${count}"}
      - name: range
        prompt: In pages.js, pageOf should throw a RangeError if page is less than 1.
        checks: throws(() => m.pageOf([], 0), RangeError);
        solution: {"  const start": "  if (page < 1) throw new RangeError('page');\n  const start"}
  - name: events
    set: reported
    files:
      package.json: '{"type": "module"}'
      events.js: |
        export class Emitter {
          constructor() {
            this.listeners = {};
          }

          on(name, listener) {
            this.listeners[name] ??= [];
            this.listeners[name].push(listener);
          }

          emit(name, value) {
            for (const listener of this.listeners[name]) {
              listener(value);
            }
          }
        }

        export function fwd(from, to, name) {
          from.on(name, (value) => to.emit(name, value));
        }

        export function forwardAll(from, to, names) {
          names.forEach((name) => fwd(from, to, name));
        }
    keeps: |
      const a = new m.Emitter(), b = new m.Emitter(), seen = [];
      b.on("x", (value) => seen.push(value)); m.forwardAll(a, b, ["x"]); a.emit("x", 1);
      eq(seen, [1]);
    tasks:
      - name: nobody
        prompt: emit crashes with "TypeError" when nobody listens for that name. It should do nothing. See events.js.
        checks: a.emit("other", 1);
        solution: {"of this.listeners[name])": "of this.listeners[name] ?? [])"}
      - name: chain
        prompt: Have on() in events.js return this, so that calls can be chained.
        checks: eq(a.on("y", () => {}) === a, true);
        solution: {"push(listener);": "push(listener);\n    return this;"}
      - name: count
        prompt: Add a listenerCount(name) method to Emitter that returns how many listeners a name has, or 0.
        checks: eq([a.listenerCount("x"), a.listenerCount("none")], [1, 0]);
        solution: {"  emit(name": "  listenerCount(name) {\n    return this.listeners[name]?.length ?? 0;\n  }\n\n  emit(name"}
      - name: rename
        prompt: Please rename fwd to forward in events.js.
        checks: eq([typeof m.forward, m.fwd], ["function", undefined]);
        solution: {fwd: forward}
