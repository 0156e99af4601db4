function focusFirstError(root) {
  const field = root.querySelector?.("[aria-invalid=true]");
  field?.closest("details")?.setAttribute("open", "");
  field?.focus();
}

focusFirstError(document);
document.addEventListener("htmx:afterSettle", ({ target }) => focusFirstError(target));

// A double click must not send a form twice: the second reply would replace a token that is shown once.
const RESEND_AFTER_MS = 3000;

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), RESEND_AFTER_MS);
});
