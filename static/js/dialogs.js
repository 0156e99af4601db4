function confirmed(question, button, proceed) {
  const dialog = document.getElementById("confirm");
  const yes = dialog.querySelector("[value=yes]");
  dialog.querySelector("h2").textContent = question;
  dialog.querySelector("p").textContent = button.dataset.confirmDetail ?? "";
  yes.textContent = button.textContent.trim() || button.ariaLabel;
  yes.classList.toggle("danger", button.classList.contains("danger"));
  dialog.returnValue = "";
  dialog.addEventListener("close", () => dialog.returnValue === "yes" && proceed(), { once: true });
  dialog.showModal();
}

let approved = null;

// Captured, so that the question comes before the form, or htmx, acts on the click.
document.addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("[data-confirm]");
    if (!button || button === approved) return;
    event.preventDefault();
    event.stopPropagation();
    confirmed(button.dataset.confirm, button, () => {
      approved = button;
      button.click();
      approved = null;
    });
  },
  true,
);

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});
