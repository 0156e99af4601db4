// A chart is one stop for the Tab key. The arrow keys move along it, and CSS shows the focused point's values.
document.addEventListener("keydown", (event) => {
  const chart = event.target.closest?.("[data-chart]");
  if (!chart || event.altKey || event.ctrlKey || event.metaKey) return;
  const points = [...chart.querySelectorAll(".chart-point")];
  const last = points.length - 1;
  const at = points.indexOf(event.target);
  const next = {
    ArrowLeft: points[at < 0 ? last : Math.max(at - 1, 0)],
    ArrowRight: points[Math.min(at + 1, last)],
    Home: points[0],
    End: points[last],
    Escape: chart,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});
