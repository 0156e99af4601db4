// A file that is chosen or dropped is sent at once, unless it is too large.
const chooser = () => document.querySelector("input[data-most-bytes]");
const zone = () => document.querySelector("[data-drop-zone]");

function send(input) {
  const [file] = input.files;
  const error = document.getElementById("file-error");
  if (!file) return;
  error.hidden = file.size <= Number(input.dataset.mostBytes);
  error.querySelector("p").textContent = input.dataset.tooLarge;
  input.form.querySelector("[data-file-name]")?.replaceChildren(file.name);
  if (error.hidden) input.form.requestSubmit();
  else input.value = "";
}

document.addEventListener("change", ({ target }) => target === chooser() && send(target));

// The whole page takes the file, since a near miss would make the browser open it.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!zone() || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone().classList.toggle("ready", type === "dragover");
    if (type !== "drop" || zone().closest(".htmx-request")) return;
    const first = new DataTransfer();
    first.items.add(event.dataTransfer.files[0]);
    chooser().files = first.files;
    send(chooser());
  });
}

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector(".sending progress");
  if (bar && detail.lengthComputable) bar.value = detail.loaded / detail.total;
});

// After a failure, choosing the same file again must count as a change.
document.addEventListener("htmx:afterRequest", ({ target }) => {
  if (target === chooser()?.form) chooser().value = "";
});
