// The pages work without this. It adds "Select all", counts the selection, and fetches answers.

// A browser may keep a whole page for its Back button, with old ticks and since erased texts.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// The second half of a double click may land on a button of the next page.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

for (const bar of document.querySelectorAll("form > .selection")) {
  const form = bar.closest("form");
  const boxes = [...form.querySelectorAll("[type=checkbox][name=source]")];
  const all = bar.querySelector("[data-all]");
  const button = bar.querySelector("button");
  const label = button.textContent;

  function count(event) {
    if (all && event.target === all) boxes.forEach((box) => (box.checked = all.checked));
    const ticked = boxes.filter((box) => box.checked).length;
    button.disabled = !ticked;
    button.textContent = ticked ? label.replace("selected", `${ticked} selected`) : label;
    if (!all) return;
    all.checked = ticked === boxes.length;
    all.indeterminate = ticked > 0 && !all.checked;
  }

  if (all) all.parentElement.hidden = false;
  form.addEventListener("change", count);
  addEventListener("pageshow", count);

  // A form that acts at once is never sent by Enter on a tick box. That leads to its button.
  form.addEventListener("keydown", (event) => {
    if (form.method !== "post" || event.key !== "Enter") return;
    if (event.repeat || event.target.type === "checkbox") event.preventDefault();
    if (event.target.type === "checkbox") button.focus();
  });
}

// Only the parts that have changed are replaced, so the focus stays where it is.
async function awaitAnswer() {
  const response = await fetch(location.href).catch(() => null);
  if (!response || response.status >= 500) return setTimeout(awaitAnswer, 5000);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const parts = [...document.querySelectorAll("[data-live]")];
  if (parts.some((part) => !page.getElementById(part.id))) return location.reload();
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
  if (page.querySelector("[data-refresh]")) setTimeout(awaitAnswer, 1000);
}

if (document.querySelector("[data-refresh]")) setTimeout(awaitAnswer, 300);
