// Tells of the reading under the pointer in every lane of a finding's chart, and zooms on a drag.
"use strict";

function connectReadings(panel) {
  const LEAST_DRAG = 12; // A shorter one, in pixels, is a click.
  const start = Number(panel.dataset.start), span = panel.dataset.end - start;
  const clock = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "medium", timeZone: panel.dataset.zone });
  const lanes = [...panel.querySelectorAll(".lane")].map((figure) => ({
    drawing: figure.querySelector(".drawing"),
    output: figure.querySelector("output"),
    ...JSON.parse(figure.querySelector("script").textContent),
  }));
  const across = (time) => Math.max((time - start) / span, 0);
  let pressed = null;

  function shareOf(event) {
    const box = event.currentTarget.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);
  }

  function nearest(lane, distance) {
    const distances = lane.time.map((_, place) => distance(place));
    return distances.indexOf(Math.min(...distances));
  }

  function tell(lane, place, whole) {
    const ring = lane.drawing.querySelector(".pointed");
    lane.output.hidden = place < 0;
    ring.setAttribute("visibility", place < 0 ? "hidden" : "visible");
    if (place < 0) return;
    ring.setAttribute("cx", `${100 * across(lane.time[place])}%`);
    ring.setAttribute("cy", lane.y[place]);
    const origin = whole && `${lane.files[lane.file[place]]}, line ${lane.line[place]}`;
    const told = [clock.format(lane.time[place]), lane.value[place], lane.flag[place], origin];
    lane.output.textContent = told.filter(Boolean).join(" · ");
  }

  function point(event, own) {
    const box = own.drawing.getBoundingClientRect(), share = shareOf(event);
    // Height counts for less than time, and for enough to pick a spike from among its neighbours.
    const place = nearest(own, (n) =>
      Math.hypot((across(own.time[n]) - share) * box.width, (own.y[n] - event.clientY + box.top) / 4));
    const time = own.time[place] ?? start + share * span;
    for (const lane of lanes) {
      tell(lane, lane === own ? place : nearest(lane, (n) => Math.abs(lane.time[n] - time)), lane === own);
    }
  }

  function choose(one, other) {
    for (const shade of panel.querySelectorAll(".chosen")) {
      shade.setAttribute("x", `${100 * Math.min(one, other)}%`);
      shade.setAttribute("width", `${100 * Math.abs(one - other)}%`);
    }
  }

  function zoom(...shares) {
    const form = document.getElementById("dragged");
    [form.elements.from.value, form.elements.to.value] =
      shares.sort((a, b) => a - b).map((share) => new Date(start + share * span).toISOString());
    form.requestSubmit();
  }

  for (const lane of lanes) {
    const { drawing } = lane;
    drawing.onpointerdown = (event) => {
      if (event.button) return;
      drawing.setPointerCapture(event.pointerId);
      pressed = shareOf(event);
      point(event, lane);
    };
    drawing.onpointermove = (event) => (pressed === null ? point(event, lane) : choose(pressed, shareOf(event)));
    drawing.onpointerup = (event) => {
      const dragged = Math.abs(shareOf(event) - pressed) * drawing.getBoundingClientRect().width;
      if (pressed !== null && dragged >= LEAST_DRAG) zoom(pressed, shareOf(event));
    };
    drawing.onlostpointercapture = () => ((pressed = null), choose(0, 0));
    // A finger leaves as it lifts, and what it pointed at must stay to be read.
    drawing.onpointerleave = (event) => event.pointerType === "mouse" && lanes.forEach((each) => tell(each, -1));
  }
}

addEventListener("htmx:load", (event) => event.target.querySelectorAll(".readings").forEach(connectReadings));
