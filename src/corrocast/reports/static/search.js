// Filters, sorts and pages the tables of search_tables.py. Only one page of rows is ever drawn.
"use strict";

function searchTable(panel) {
  const PAGE = matchMedia("(max-width: 600px)").matches ? 10 : 25;
  const { columns, cells, rows, links } = JSON.parse(panel.querySelector("script").textContent);
  const form = panel.querySelector("form"), parts = panel.querySelector("template").content;
  const headings = [...panel.querySelectorAll("th")], menus = [...form.querySelectorAll("select")];
  const names = cells.map((cell) => [cell ?? []].flat().map(String));
  const texts = names.map((each) => each.join(", ")), lowered = texts.map((text) => text.toLowerCase());
  const textOf = (row, column) => texts[rows[row][columns.indexOf(column)]];
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const worstFirst = [...rows.keys()];
  let ordered = worstFirst, page = 0, sorted = "";

  function matching() {
    const tests = [], { search, from, to } = form.elements;
    for (const word of search.value.toLowerCase().split(/\s+/).filter(Boolean)) {
      const has = lowered.map((text) => text.includes(word));
      tests.push((row) => rows[row].some((cell, place) => place < columns.length && has[cell]));
    }
    for (const menu of menus.filter((menu) => menu.value)) {
      const place = columns.indexOf(menu.dataset.column), { value } = menu;
      tests.push((row) => names[rows[row][place]].includes(value));
    }
    const [first, last] = [from?.value, to?.value];
    if (first) tests.push((row) => textOf(row, "To") >= first);
    if (last) tests.push((row) => textOf(row, "From") && textOf(row, "From").slice(0, 10) <= last);
    return ordered.filter((row) => tests.every((test) => test(row)));
  }

  function drawRow(row) {
    const line = document.createElement("tr");
    for (const heading of headings) {
      const column = heading.textContent, cell = cells[rows[row][columns.indexOf(column)]];
      const text = typeof cell === "number" ? cell.toLocaleString("en") : textOf(row, column);
      const made = Object.assign(line.insertCell(), { className: heading.className });
      for (const part of text.split(/(?<=\/)/).filter(Boolean)) made.append(part, document.createElement("wbr"));
      if (["Asset", "Source"].includes(column) && textOf(row, "Data")) {
        made.append(" ", parts.querySelector(".simulated").cloneNode(true));
      }
    }
    const first = line.cells[0];
    if (links.length && document.documentElement.matches(".served")) {
      const link = { href: panel.dataset.live + links[row], textContent: first.textContent };
      first.replaceChildren(Object.assign(document.createElement("a"), link));
    }
    first.prepend(parts.querySelector(`.${cells[rows[row].at(-1)]}`).cloneNode(true));
    first.title = textOf(row, "Outcome");
    return line;
  }

  function draw() {
    const found = matching(), pages = Math.max(Math.ceil(found.length / PAGE), 1);
    const filtered = [...new FormData(form).values()].some(Boolean);
    const count = (many) => many.length.toLocaleString("en");
    page = Math.min(Math.max(page, 0), pages - 1);
    panel.querySelector("tbody").replaceChildren(...found.slice(page * PAGE, (page + 1) * PAGE).map(drawRow));
    panel.querySelector("[role=status]").textContent =
      filtered ? `${count(found)} of ${count(rows)} match` : `${count(rows)} in all`;
    panel.querySelector(".clear").hidden = !filtered;
    const pager = panel.querySelector(".pager"), [back, where, on] = pager.children;
    [pager.hidden, back.disabled, on.disabled] = [pages === 1, page === 0, page === pages - 1];
    where.textContent = `Page ${page + 1} of ${pages.toLocaleString("en")}`;
  }

  // The address holds the view, so that it can be sent to someone, and Back returns to it.
  const key = (name) => `${panel.dataset.name}.${name}`;
  function change(toPage) {
    page = toPage;
    draw();
    const address = new URL(location);
    for (const [name, value] of [...new FormData(form), ["sort", sorted], ["page", page && page + 1]]) {
      if (value) address.searchParams.set(key(name), value);
      else address.searchParams.delete(key(name));
    }
    history.replaceState(null, "", address);
  }

  // A column's name sorts upwards, a minus before it downwards, and nothing puts the worst first.
  function sort(by) {
    const column = by.replace(/^-/, ""), place = columns.indexOf(column), sign = by === column ? 1 : -1;
    [sorted, ordered] = [by, worstFirst];
    if (place >= 0) {
      const distinct = [...new Set(rows.map((row) => row[place]))].sort((a, b) => byName(texts[a], texts[b]));
      const ranks = new Map(distinct.map((cell, rank) => [cell, rank]));
      ordered = [...worstFirst].sort((a, b) => sign * (ranks.get(rows[a][place]) - ranks.get(rows[b][place])));
    }
    for (const heading of headings) {
      heading.ariaSort = heading.textContent !== column ? null : sign > 0 ? "ascending" : "descending";
    }
  }

  const asked = new URLSearchParams(location.search);
  for (const menu of menus) {
    const place = columns.indexOf(menu.dataset.column);
    const offered = new Set([...new Set(rows.map((row) => row[place]))].flatMap((cell) => names[cell]));
    for (const name of [...offered].sort(byName)) menu.add(new Option(name, name));
  }
  for (const field of form.elements) field.value = asked.get(key(field.name)) ?? "";
  page = (parseInt(asked.get(key("page"))) || 1) - 1;
  sort(asked.get(key("sort")) ?? "");
  draw();

  form.oninput = () => change(0);
  form.onsubmit = (event) => event.preventDefault();
  panel.querySelector(".clear").onclick = () => (form.reset(), change(0));
  for (const button of panel.querySelectorAll("[data-turn]")) {
    button.onclick = () => {
      change(page + Number(button.dataset.turn));
      if (panel.getBoundingClientRect().top < 0) panel.scrollIntoView();
    };
  }
  for (const heading of headings) {
    const column = heading.textContent;
    heading.onclick = () => (sort({ [column]: `-${column}`, [`-${column}`]: "" }[sorted] ?? column), change(0));
  }
}

// By then the page knows whether it is served.
addEventListener("DOMContentLoaded", () => document.querySelectorAll(".search").forEach(searchTable));
