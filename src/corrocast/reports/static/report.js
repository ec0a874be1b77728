// Draws a page's charts as they come into view, and connects it to the other nights.
"use strict";

const INK = "#1b2733", GREY = "#5b6875", RULE = "#dde2e7";
const NARROW = matchMedia("(max-width: 600px)").matches;
const AXIS = {
  automargin: true, zeroline: false, gridcolor: "rgba(27,39,51,.07)", linecolor: "#b9c1c9",
  title: { font: { size: 12 }, standoff: 8 }, exponentformat: "none", separatethousands: true,
};
const TEMPLATE = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: NARROW ? 10.5 : 12, color: GREY },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
    xaxis: { ...AXIS, showline: true, ticks: "outside", ticklen: 4, tickcolor: "#b9c1c9" },
    yaxis: { ...AXIS, ticksuffix: " " },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal", font: { color: INK } },
    hoverlabel: { bgcolor: "#fff", bordercolor: RULE, font: { color: INK }, namelength: -1 },
    // On a touch screen a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  },
};
const CONFIG = { displayModeBar: false, doubleClick: "reset", showTips: false };
const charts = [...document.querySelectorAll(".chart")];

// Gives what to call once the chart is drawn.
function viewButtons(chart, figure) {
  const group = Object.assign(document.createElement("div"), { className: "views" });
  const plot = chart.querySelector(".plot");
  let chosen = figure.view;
  const press = (name) => {
    for (const button of group.children) button.setAttribute("aria-pressed", button.textContent === name);
  };
  const show = (name) => {
    press((chosen = name));
    Plotly.relayout(plot, structuredClone(figure.views[name]));
  };
  for (const name of Object.keys(figure.views)) {
    group.append(Object.assign(document.createElement("button"), { textContent: name, onclick: () => show(name) }));
  }
  press(chosen);
  chart.prepend(group);
  return () => {
    // A zoom by hand fits no button, and a double click goes back to the last one chosen.
    plot.on("plotly_relayout", (changes) => Object.keys(changes).some((key) => key.endsWith("range[0]")) && press(null));
    plot.on("plotly_doubleclick", () => show(chosen));
  };
}

function draw(chart) {
  const plot = chart.querySelector(".plot");
  const size = { width: plot.clientWidth, height: plot.clientHeight };
  if (!size.width || plot.layout?.width === size.width) return;
  if (plot.layout) return void Plotly.relayout(plot, size);
  const figure = JSON.parse(chart.querySelector("script").textContent);
  if (NARROW && figure.view) figure.view = Object.keys(figure.views)[0]; // the shortest
  const connect = figure.view && viewButtons(chart, figure);
  const layout = { ...figure.layout, ...structuredClone(figure.views[figure.view]), ...size };
  Plotly.newPlot(plot, figure.data, { template: TEMPLATE, ...layout }, connect ? { ...CONFIG, doubleClick: false } : CONFIG)
    .then(() => {
      if (connect) connect();
      chart.classList.add("drawn");
    });
}

const resized = new ResizeObserver((entries) => entries.forEach((entry) => draw(entry.target)));
const nearby = new IntersectionObserver((entries) => {
  // Observing a size reports it at once, which draws the chart.
  for (const entry of entries) if (entry.isIntersecting) resized.observe(entry.target);
}, { rootMargin: "400px" });
charts.forEach((chart) => nearby.observe(chart));

// The browser still has the screen's layout when it announces printing, so the page takes the
// paper's width itself, and every chart is drawn at that width.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details:not([open])")];
  unfolded.forEach((details) => (details.open = true));
  document.body.classList.add("printing");
  charts.forEach(draw);
});
addEventListener("afterprint", () => {
  unfolded.forEach((details) => (details.open = false));
  document.body.classList.remove("printing");
  // The screen's width has not changed, so only a fresh observation reports it.
  resized.disconnect();
  charts.forEach((chart) => resized.observe(chart));
});

// A phone's first screen has room for the four answers, but not for their reasons.
if (NARROW) {
  document.querySelectorAll("details.answer").forEach((answer) => (answer.open = false));
}

function connectNights(select) {
  const { night, written } = select.dataset, root = document.body.dataset.root;
  for (const [day, status] of NIGHTS) {
    select.add(new Option(status === "failed" ? `${day} (failed)` : day, day, day === night, day === night));
  }
  select.hidden = NIGHTS.length < 2;
  select.onchange = () => {
    const own = location.pathname.split("/").pop(), day = select.value;
    // Every night has these pages, but another night may lack an asset's own.
    const shared = ["validation.html", "models.html", "drift.html", ...(WITH_WELLS.includes(day) ? ["fleet.html"] : [])];
    const page = shared.includes(own) ? own : "index.html";
    select.value = night; // as the Back button must find it
    location.href = `${root}${day}/${page}`;
  };
  // A job that never started writes no report, and yesterday's "succeeded" would stand.
  const days = (Date.now() - Date.parse(written)) / 864e5, age = document.getElementById("age");
  if (NIGHTS[0][0] > night) {
    const link = Object.assign(document.createElement("a"), { href: `${root}index.html`, textContent: "Open the newest" });
    age.lastChild.append("This is an earlier night. ", link, ".");
  } else if (days > 26 / 24) {
    age.lastChild.append(`No report has been written for ${days < 2 ? "over a day" : `${Math.round(days)} days`}. Check that the nightly run still starts.`);
  }
  // Only the newest morning page tells of a later run of the same night that failed.
  if (NIGHTS[0][0] === night) document.querySelector(".bar nav a").href = `${root}index.html`;
  age.hidden = !age.lastChild.textContent;
}
const select = document.getElementById("night");
if (select && typeof NIGHTS !== "undefined") connectNights(select);
