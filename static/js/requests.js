// What holds for every htmx request.
import { phrases, showError } from "./toasts.js";

let outage = null;

document.addEventListener("htmx:configRequest", (event) => {
  const { elt, headers } = event.detail;
  if (document.hidden && elt.matches("[hx-trigger*='every ']")) return event.preventDefault();
  headers["X-CSRFToken"] = document.querySelector("[name=csrfmiddlewaretoken]")?.value;
});

document.addEventListener("htmx:responseError", ({ detail: { xhr, requestConfig } }) => {
  const page = new DOMParser().parseFromString(xhr.responseText, "text/html");
  const toast = showError(page.querySelector("[data-problem]")?.textContent ?? phrases.failed);
  if (xhr.status >= 500 && requestConfig.verb === "get") outage = toast;
});

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, () => (outage = showError(phrases.offline)));
}

document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  if (xhr.status < 400) outage?.remove();
});
