// Asks about one pair at a time, and saves the answers as the lines that `firstcopy learn` reads.
(() => {
  const part = (id) => document.getElementById(id);
  const asking = part("asking");
  if (!asking) return;
  const questions = [...asking.querySelectorAll(".question")];
  const choices = [...asking.querySelectorAll("button[value]")];
  const keyOf = (question) => `firstcopy.answer.${question.dataset.key}`;
  const isLabel = (answer) => answer === "copy" || answer === "distinct";

  // A browser may refuse storage. The answers then last as long as the page does.
  function stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  const answers = questions.map((question) => stored((storage) => storage.getItem(keyOf(question))));
  let saved = false;
  let at = answers.includes(null) ? answers.indexOf(null) : questions.length;

  function record(place, answer) {
    const key = keyOf(questions[place]);
    answers[place] = answer;
    stored((storage) => (answer ? storage.setItem(key, answer) : storage.removeItem(key)));
  }

  function show() {
    const done = at === questions.length;
    const count = answers.filter(isLabel).length;
    questions.forEach((question, place) => (question.hidden = place !== at));
    for (const choice of choices) {
      choice.hidden = done;
      choice.classList.toggle("primary", choice.value === answers[at]);
    }
    part("next-steps").hidden = !done && !saved;
    part("back").disabled = at === 0;
    part("save").disabled = count === 0;
    part("save").classList.toggle("primary", done && count > 0);
    part("progress").textContent = done
      ? `You have answered ${count} of ${questions.length}.`
      : `Pair ${at + 1} of ${questions.length}${answers[at] ? `: you chose ${answers[at]}` : ""}`;
  }

  function go(place) {
    at = place;
    show();
    // The button that had the focus may be gone. No answer gets it, or Space would answer, not scroll.
    const focused = document.activeElement;
    const ready = at === questions.length && !part("save").disabled;
    if (ready || !asking.contains(focused) || focused.disabled || !focused.checkVisibility()) {
      part(ready ? "save" : "progress").focus({ preventScroll: true });
    }
    if (asking.getBoundingClientRect().top < 0) asking.scrollIntoView();
  }

  function save() {
    const lines = questions.flatMap(({ dataset }, place) =>
      isLabel(answers[place]) ? `${JSON.stringify({ ...JSON.parse(dataset.line), label: answers[place] })}\n` : [],
    );
    const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    Object.assign(document.createElement("a"), { href, download: "answers.jsonl" }).click();
    saved = true;
    go(at);
  }

  for (const choice of choices) {
    choice.addEventListener("click", (click) => {
      if (click.detail > 1) return; // a double click would answer for a pair that was not read
      record(at, choice.value);
      go(at + 1);
    });
  }
  part("back").addEventListener("click", () => go(at - 1));
  part("save").addEventListener("click", save);
  part("forget").addEventListener("click", () => {
    questions.forEach((_, place) => record(place, null));
    saved = false;
    go(0);
  });

  addEventListener("keydown", (press) => {
    if (press.repeat && press.key === "Enter" && asking.contains(press.target)) press.preventDefault();
    if (press.repeat || press.ctrlKey || press.metaKey || press.altKey) return;
    // Nor may a stray key answer while the reader is in another part of the page.
    const { top, bottom } = asking.getBoundingClientRect();
    const elsewhere = press.target !== document.body && !asking.contains(press.target);
    if (elsewhere || bottom < 0 || top > innerHeight) return;
    const buttons = [...asking.querySelectorAll("[aria-keyshortcuts]:not([hidden])")];
    buttons.find((each) => each.getAttribute("aria-keyshortcuts") === press.key.toUpperCase())?.click();
  });

  asking.hidden = false;
  show();
})();
