// The service sends this after htmx, to a live page and to a saved one alike.
document.documentElement.classList.add("served");
Object.assign(htmx.config, {
  allowEval: false, allowScriptTags: true, historyCacheSize: 0, refreshOnHistoryMiss: true,
  // A refusal says what to mend, so it is shown like an answer.
  responseHandling: [{ code: "204", swap: false }, { code: "...", swap: true }],
});
// report.js draws the charts that it is told of as they come into view.
htmx.onLoad((part) => {
  if (part.matches(".chart")) nearby.observe(part);
  part.querySelectorAll(".chart").forEach((chart) => nearby.observe(chart));
});
// An old answer must not stay beside new inputs when the service cannot be reached.
htmx.on("htmx:sendError", ({ detail: { target } }) => {
  if (target.dataset.unanswered) target.textContent = target.dataset.unanswered;
});
