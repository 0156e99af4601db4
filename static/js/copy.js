document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent);
  else if (!document.execCommand("copy")) return;

  const label = button.querySelector("span");
  button.dataset.idle ??= label.textContent;
  label.textContent = button.dataset.done;
  setTimeout(() => (label.textContent = button.dataset.idle), 2000);
});

// A reload then asks for the page afresh, instead of sending the form again and making a second token.
if (document.querySelector("[data-secret]")) history.replaceState(null, "", location.href);
