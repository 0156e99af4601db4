// A link with data-dialog shows its page in a dialog, which no live refresh touches.
const dialog = Object.assign(document.createElement("dialog"), { id: "remote-dialog", className: "dialog" });
dialog.setAttribute("aria-labelledby", "remote-dialog-title");
dialog.setAttribute("hx-sync", "this:replace");
document.body.append(dialog);

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-dialog]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const menu = link.closest("details.menu");
  if (menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
  document.body.classList.add("waiting");
  // requests.js reports a failure.
  await htmx.ajax("GET", link.href, { source: dialog, target: dialog }).catch(() => {});
  document.body.classList.remove("waiting");
});

dialog.addEventListener("htmx:afterSwap", () => {
  if (!dialog.open) dialog.showModal();
  if (!dialog.contains(document.activeElement)) dialog.querySelector("button").focus();
});

// The refusal is a toast, which the dialog would cover.
dialog.addEventListener("htmx:responseError", ({ detail: { xhr } }) => xhr.status < 500 && dialog.close());
