// Warns an author when what they type looks like an article that is already published.
// It only reads the fields and adds a notice, so nothing here can hold up publishing.
(() => {
  "use strict";
  // The fields are read on a timer, since rich editors swallow input events or live in a frame.
  const TICK_MS = 250;
  const PAUSE_MS = 750; // in the typing, before a check
  const GAP_MS = 2000; // between checks
  const RETRY_MS = 15000;
  const PATIENCE_MS = 15000;

  const script = document.currentScript;
  const options = script.dataset;
  const checkUrl = new URL("check", script.src);
  if (!options.text || !options.tokenUrl) {
    console.error("firstcopy: the script tag needs data-text and data-token-url.");
    return;
  }
  const SELECTORS = ["text", "title", "warning"].filter((name) => options[name]);
  for (const name of SELECTORS) {
    try {
      document.querySelector(options[name]);
    } catch {
      console.error(`firstcopy: data-${name}="${options[name]}" is not a CSS selector.`);
      return;
    }
  }

  const box = document.createElement("div");
  box.className = "firstcopy";
  box.setAttribute("role", "status");
  box.lang = "en";
  box.dir = "ltr";
  let token, typed, checked, shown, busy;
  let due = 0;

  const reported = new Set();

  // A field inside another would be read twice, and the notice is no part of the article.
  function fields(selector) {
    if (!selector) return [];
    return [...document.querySelectorAll(selector)].filter(
      (field) => !box.contains(field) && !field.parentElement?.closest(selector),
    );
  }

  function reportMissingFields() {
    for (const name of SELECTORS) {
      const found = fields(options[name]);
      const closed = found.some((field) => field.matches("iframe") && !field.contentDocument);
      if ((found.length && !closed) || reported.has(name)) continue;
      reported.add(name);
      const problem = closed ? "is a frame of another origin, which cannot be read" : "matches nothing yet";
      console.warn(`firstcopy: data-${name}="${options[name]}" ${problem}.`);
    }
  }

  function contentOf(field) {
    if (field.matches("input, textarea")) return field.value;
    return (field.matches("iframe") ? field.contentDocument?.body : field)?.innerText ?? "";
  }

  function draft() {
    const [title, text] = [options.title, options.text].map((selector) =>
      fields(selector).map(contentOf).join("\n\n").trim(),
    );
    return text && JSON.stringify({ title, text, id: options.id });
  }

  async function newToken() {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(options.tokenUrl, { cache: "no-store", signal });
    if (!response.ok) throw new Error(`${options.tokenUrl} answered ${response.status}`);
    return (await response.json()).token;
  }

  async function post(body) {
    token ??= await newToken();
    const response = await fetch(checkUrl, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}` },
      body,
      credentials: "omit",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.status === 401) token = undefined;
    return response;
  }

  async function check(body) {
    let response = await post(body);
    if (response.status === 401) response = await post(body); // the token had run out
    if (response.status === 413) return [{ before: "This is too long to be checked for copies." }];
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.error);
    return answer.notices;
  }

  // Only ever as text. The server has left out any link that is not http or https.
  function paragraph({ before, headline, direction, link, after = "" }) {
    const line = document.createElement("p");
    line.append(before);
    if (headline) {
      const name = document.createElement(link ? "a" : "bdi");
      Object.assign(name, { textContent: headline, dir: direction });
      // In another tab, or the author would leave their draft behind.
      if (link) Object.assign(name, { href: link, target: "_blank", rel: "noopener noreferrer" });
      name.style.cssText = "color: inherit; font-weight: 600";
      line.append("“", name, "”");
    }
    line.append(after);
    line.style.cssText = `margin: 0.5em 0; padding: 0.5em 0.75em; overflow-wrap: anywhere;
      border-left: 4px solid ${headline === undefined ? "#888" : "#d9730d"};
      background: ${headline === undefined ? "#8882" : "#d9730d22"}`;
    return line;
  }

  function show(notices) {
    // A screen reader would read the same words out again.
    if (shown === JSON.stringify(notices)) return;
    shown = JSON.stringify(notices);
    box.replaceChildren(...notices.map(paragraph));
  }

  // Whatever is inside an editor is saved with the article, and a page may start its editor late.
  function place() {
    const chosen = fields(options.warning)[0];
    const near = chosen ?? fields(options.text).at(-1);
    const editors = ["[contenteditable]", options.text, options.title].filter(Boolean).join();
    let editor;
    for (let part = near; part; part = part.parentElement) if (part.matches(editors)) editor = part;
    if (editor) {
      if (!box.isConnected || box.parentElement !== editor.parentElement) editor.after(box);
    } else if (chosen && box.parentElement !== chosen) chosen.append(box);
  }

  async function tick() {
    if (document.hidden) return;
    if (document.readyState === "complete") reportMissingFields();
    place();
    const body = draft();
    if (body !== typed) {
      typed = body;
      due = Math.max(due, performance.now() + PAUSE_MS);
    }
    if (busy || body === checked || performance.now() < due) return;
    busy = true;
    try {
      show(body ? await check(body) : []);
      checked = body;
      due = Math.max(due, performance.now() + (body ? GAP_MS : 0));
    } catch (error) {
      console.warn(`firstcopy: ${error.message}`);
      show([{ before: "This could not be checked for copies. You can still publish it." }]);
      checked = undefined;
      due = performance.now() + RETRY_MS;
    } finally {
      busy = false;
    }
  }

  setInterval(tick, TICK_MS);
})();
