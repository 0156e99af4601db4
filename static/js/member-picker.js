// The boxes are the form. The chips above them show what is ticked, and the search only hides boxes.
const MOST_CHIPS = 30;
const picker = document.querySelector("[data-members]");

const boxes = (selector = "") => [...picker.querySelectorAll(`[name=members]${selector}`)];
const matches = () => boxes().filter((box) => !box.parentElement.hidden);
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().trim();

function tick(some, checked) {
  for (const box of some) box.checked = checked;
  picker.dispatchEvent(new Event("change", { bubbles: true }));
}

function chipFor(box) {
  const chip = picker.querySelector("template").content.firstElementChild.cloneNode(true);
  const button = chip.querySelector("button");
  chip.querySelector("span").textContent = box.ariaLabel;
  button.ariaLabel = `${button.dataset.label}: ${box.ariaLabel}`;
  button.addEventListener("click", () => {
    tick([box], false);
    picker.querySelector("[data-filter]").focus();
  });
  return chip;
}

function showChosen() {
  const chosen = boxes(":checked");
  const chips = chosen.slice(0, MOST_CHIPS).map(chipFor);
  if (chosen.length > MOST_CHIPS) {
    const more = document.createElement("li");
    more.className = "badge";
    more.textContent = `+${(chosen.length - MOST_CHIPS).toLocaleString(document.documentElement.lang)}`;
    chips.push(more);
  }
  picker.querySelector("[data-chosen]").replaceChildren(...chips);
}

function narrow(filter) {
  const words = folded(filter.value);
  for (const box of boxes()) box.parentElement.hidden = !folded(box.ariaLabel).includes(words);
  picker.querySelector("[data-matches]").hidden = !words || matches().length < 2;
}

if (picker) {
  const filter = picker.querySelector("[data-filter]");
  filter.addEventListener("input", (event) => {
    event.stopPropagation();
    narrow(filter);
  });
  // In the middle of a search, Enter takes the one match instead of leaving the step without it.
  filter.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !filter.value) return;
    event.preventDefault();
    const found = matches();
    const exact = found.filter((box) => folded(box.ariaLabel) === folded(filter.value));
    const meant = exact.length ? exact : found;
    if (meant.length !== 1) return;
    tick(meant, true);
    filter.value = "";
    narrow(filter);
  });
  picker.querySelector("[data-matches] button").addEventListener("click", () => tick(matches(), true));
  picker.addEventListener("change", ({ target }) => target === filter || showChosen());
  document.addEventListener("htmx:afterSettle", showChosen);
  showChosen();
}
