const GOOD_NEWS_MS = 6000;
const toasts = document.getElementById("toasts");
const template = document.getElementById("toast-template");

export const phrases = template.dataset;

// A page that refreshes itself meets the same fault again and again, and shows it once.
export function showError(text) {
  const shown = [...toasts.children].find((toast) => toast.querySelector("p").textContent === text);
  if (shown) return shown;
  const toast = template.content.firstElementChild.cloneNode(true);
  toast.querySelector("p").textContent = text;
  return toasts.appendChild(toast);
}

// Warnings and errors stay until they are dismissed.
function fade(toast) {
  if (!toast.matches?.(".success, .info")) return;
  setTimeout(() => (toast.matches(":hover, :focus-within") ? fade(toast) : toast.remove()), GOOD_NEWS_MS);
}

toasts.childNodes.forEach(fade);
new MutationObserver((changes) => changes.forEach(({ addedNodes }) => addedNodes.forEach(fade))).observe(
  toasts,
  { childList: true },
);
toasts.addEventListener("click", ({ target }) => target.closest("[data-dismiss]")?.closest(".toast").remove());
