// Not a module, so that it runs before the first paint.
(() => {
  const apply = () => {
    const theme = localStorage.getItem("theme") ?? "system";
    document.documentElement.dataset.theme = theme;
    for (const choice of document.querySelectorAll("[data-theme-choice]")) choice.checked = choice.value === theme;
  };

  document.addEventListener("change", ({ target }) => {
    if (!target.matches("[data-theme-choice]")) return;
    localStorage.setItem("theme", target.value);
    apply();
  });
  document.addEventListener("DOMContentLoaded", apply);
  addEventListener("storage", apply);
  apply();
})();
