// Every threshold is already on the page. This only chooses which one shows.
const slider = document.getElementById("threshold");
const buttons = [...document.querySelectorAll("#shares button")];

function show(place) {
  const threshold = buttons[place].value;
  slider.value = place;
  slider.setAttribute("aria-valuetext", threshold);
  for (const button of buttons) button.setAttribute("aria-pressed", button.value === threshold);
  for (const part of document.querySelectorAll("[data-step]")) {
    part.hidden = part.dataset.step !== threshold;
  }
  for (const bin of document.querySelectorAll("[data-start]")) {
    bin.classList.toggle("reached", Number(bin.dataset.start) >= Number(threshold));
  }
}

slider.addEventListener("input", () => show(slider.valueAsNumber));
buttons.forEach((button, place) => button.addEventListener("click", () => show(place)));
show(slider.valueAsNumber);
