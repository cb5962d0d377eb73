// The pages work without this. It adds "Select all", and counts the selection.
for (const bar of document.querySelectorAll(".selection")) {
  const form = bar.closest("form");
  const boxes = [...form.querySelectorAll("[name=source]")];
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
}
