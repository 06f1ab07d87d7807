// Steps through the run that page.py recorded. Text from the run reaches the page only through textContent.
"use strict";

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
const { steps, visits, shared } = run;
const SCALAR = -1;
let current = 0;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const isActive = (step, lane) => Boolean((BigInt(`0x${step.exec}`) >> BigInt(lane)) & 1n);
const registers = (list) => list.map(([name, cells]) => ({ name, cells: shared[cells] }));
const isVector = (register) => register.cells.length > 1;

// The listings. Lines that come from the same source line share a `link`.

const mirLines = new Map(run.listings.mir.map(([number, text, link]) => [number, { text, link }]));
const linkOf = (step) => mirLines.get(step.line)?.link ?? 0;
const linked = new Map();
const mirElements = new Map();

function markLinked(className, link) {
  for (const element of document.querySelectorAll(`.line.${className}`)) element.classList.remove(className);
  for (const element of linked.get(link) ?? []) element.classList.add(className);
}

function buildListings() {
  const ranLines = new Set(steps.map((step) => step.line));
  const ranLinks = new Set(steps.map(linkOf));
  for (const [name, lines] of Object.entries(run.listings)) {
    byId(name).hidden = !lines;
    const code = byId(name).querySelector(".code");
    for (const [number, text, link] of lines || []) {
      const element = add(code, "div", { class: "line", "data-number": number }, text);
      const matches = name === "mir" ? (step) => step.line === number : (step) => linkOf(step) === link;
      if (name === "mir") mirElements.set(number, element);
      if (name === "mir" ? ranLines.has(number) : link && ranLinks.has(link)) {
        element.classList.add("ran");
        element.onclick = () => show(find(matches, 1) ?? steps.findIndex(matches));
      }
      if (link) (linked.get(link) ?? linked.set(link, []).get(link)).push(element);
      element.onmouseenter = () => markLinked("hovered", link);
    }
    code.onmouseleave = () => markLinked("hovered", 0);
  }
}

function reveal(element) {
  const pane = element?.parentElement;
  if (!pane) return;
  const top = element.offsetTop - pane.scrollTop;
  if (top < 18 || top > pane.clientHeight - 54) pane.scrollTop = element.offsetTop - pane.clientHeight / 3;
}

function showListings(step) {
  markLinked("linked", linkOf(step));
  document.querySelector(".line.current")?.classList.remove("current");
  mirElements.get(step.line)?.classList.add("current");
  reveal(mirElements.get(step.line));
  reveal(document.querySelector("#source .linked"));
  const ir = [...document.querySelectorAll("#ir .linked")];
  reveal((step.visits.length && ir.find((line) => line.textContent.includes("wave.reduce"))) || ir[0]);
}

// The picture: a row for each lane, and from left to right the value, the step's sources, what it wrote, and the result.

// Lanes above the highest one that ever takes part are left out, unless whole-wave mode turns them on.
const laneCount = Math.max(1, ...steps.map((step) => BigInt(`0x${step.exec}`).toString(2).length));

function visitOf(step) {
  const open = step.visits.map((number) => visits[number]);
  const chosen = visits[byId("visits").value];
  return open.find((visit) => visit.begin === current || visit.end === current) ?? (open.includes(chosen) ? chosen : open[0]);
}

function columnsOf(step, visit) {
  const atMark = visit && (visit.begin === current || visit.end === current);
  const [source] = step.route ?? [];
  const read = registers(step.read).filter((r, i, all) => all.findIndex((other) => other.name === r.name) === i);
  const moved = read.find((register) => register.name === source);
  const isTelling = (register) => isVector(register) && register.cells.some((cell) => cell !== "?");
  const others = read.filter((register) => register !== moved && isTelling(register)).slice(0, moved ? 1 : 2);
  const written = registers(step.written);
  const target = written.find(isVector) ?? (step.route && written[0]);
  const slots = atMark ? [] : [...others, ...(moved ? [moved] : [])].map((r) => ({ ...r, role: "read" }));
  const columns = slots.map((column, index) => ({ ...column, slot: 3 - slots.length + index }));
  if (target && !atMark) columns.push({ ...target, role: "written", slot: 4 });
  if (visit) {
    columns.push({ name: "value", cells: shared[visit.values], role: "input", slot: 0 });
    const pending = current !== visit.end;
    if ("result" in visit) columns.push({ name: "result", cells: shared[visit.result], role: "output", slot: 5, pending });
  }
  return columns;
}

function movesOf(step, visit) {
  if (step.route) return { moves: shared[step.route[1]], from: 2, to: 4 };
  if (current !== visit?.end) return { moves: [] };
  // At the end mark, the lines gather each group. In a scan they pass each value on to the group's next lane.
  const gather = (lanes) => lanes.map((lane) => [lane, lane, (lanes[0] + lanes.at(-1)) / 2]);
  const passOn = (lanes) => lanes.slice(1).map((lane, before) => [lanes[before], lane]);
  const moves = shared[visit.groups].flatMap(visit.gathers ? gather : passOn);
  return { moves, from: 0, to: 5 };
}

function showPicture(step, visit) {
  const svg = byId("picture");
  const frame = byId("frame");
  const [left, top, gap] = [40, 38, 6];
  const row = Math.max(11, Math.min(28, Math.floor((frame.clientHeight - top - 6) / laneCount)));
  const width = Math.max(560, frame.clientWidth);
  const pitch = (width - left - 6) / 6;
  const size = Math.min(12, row - 2);
  const x = (slot) => left + slot * pitch;
  const y = (lane) => top + row * (lane === SCALAR ? laneCount / 2 : lane + 0.5);
  svg.replaceChildren();
  svg.setAttribute("width", width);
  svg.setAttribute("height", top + row * laneCount + 4);
  svg.setAttribute("font-size", size);

  // Golden-angle hues keep any number of neighbouring groups apart.
  const hues = new Map();
  (visit ? shared[visit.groups] : []).forEach((lanes, n) => lanes.forEach((lane) => hues.set(lane, (250 + 137.5 * n) % 360)));
  const colour = (lane, names) =>
    hues.has(lane) ? { class: `${names} grouped`, style: `--hue:${hues.get(lane)}` } : { class: names };

  const { moves, from, to } = movesOf(step, visit);
  for (const [source, target, middle] of moves.filter(([source]) => source < laneCount)) {
    const [x0, x1] = [x(from + 1) - gap, x(to)];
    const curve = (a, b, c, d) => `C${(a + c) / 2} ${b} ${(a + c) / 2} ${d} ${c} ${d}`;
    const path = middle === undefined
      ? curve(x0, y(source), x1, y(target))
      : curve(x0, y(source), (x0 + x1) / 2, y(middle)) + curve((x0 + x1) / 2, y(middle), x1, y(target));
    const lane = target === SCALAR ? source : target;
    const look = colour(lane, visit && !hues.has(lane) ? "arrow idle" : "arrow");
    add(svg, "path", { ...look, d: `M${x0} ${y(source)}${path}m-5 -3l5 3l-5 3` });
  }

  add(svg, "text", { x: left / 2, y: 26, class: "faint", "font-size": 11 }, "lane");
  for (let lane = 0; lane < laneCount; lane++) add(svg, "text", { x: left / 2, y: y(lane), class: "faint" }, lane);
  const targets = new Set(step.route ? moves.map((move) => move[1]) : []);
  for (const { name, cells, role, slot, pending } of columnsOf(step, visit)) {
    const column = add(svg, "g", { class: `column ${role}${pending ? " pending" : ""}` });
    const middle = x(slot) + (pitch - gap) / 2;
    const isMark = role === "input" || role === "output";
    if (!isMark) add(column, "text", { x: middle, y: 11, class: "faint", "font-size": 10 }, role);
    add(column, "text", { x: middle, y: 26, class: "heading", "font-size": 12 }, name.replace(/_.*_|_/, "…"));
    for (const lane of cells.length > 1 ? Array(laneCount).keys() : [SCALAR]) {
      const active = lane === SCALAR || (isMark ? hues.has(lane) : isActive(step, lane));
      const names = `cell${role === "written" && targets.has(lane) && targets.size === 1 ? " target" : ""}`;
      const cell = add(column, "g", active ? colour(lane, names) : { class: `${names} inactive` });
      const full = cells[Math.max(lane, 0)];
      const text = active || (!isMark && full !== "?") ? full : "";
      const room = Math.floor((pitch - gap - 4) / (0.61 * size));
      add(cell, "rect", { x: x(slot), y: y(lane) - row / 2 + 0.5, width: pitch - gap, height: row - 1.5, rx: 3 });
      add(cell, "text", { x: middle, y: y(lane), "font-size": Math.max(7, Math.min(size, (size * room) / (text.length || 1))) },
        text.length * 7 > room * size ? `${text.slice(0, Math.floor((room * size) / 7) - 1)}…` : text);
      add(cell, "title", {}, `${name}${lane === SCALAR ? "" : `, lane ${lane}`}: ${full === "?" ? "undefined" : full}`);
    }
  }
}

function showScalars(step) {
  const box = byId("scalars");
  box.replaceChildren();
  add(box, "span", {}, `EXEC 0x${step.exec}`);
  for (const role of ["read", "written"]) {
    for (const { name, cells } of registers(step[role]).filter((register) => !isVector(register))) {
      add(box, "span", { class: role }, `${name} ${role === "read" ? "=" : "←"} ${cells[0]}`);
    }
  }
}

// Moving between steps.

function find(matches, direction) {
  for (let index = current + direction; steps[index]; index += direction) if (matches(steps[index], index)) return index;
  return undefined;
}

const marks = new Set(visits.flatMap((visit) => [visit.begin, visit.end]));
const isCopy = (step) => /= (COPY|PHI|REG_SEQUENCE) /.test(mirLines.get(step.line)?.text);
const isMove = (step, index) =>
  marks.has(index) ||
  (step.visits.length ? step.key && !isCopy(step) && (step.route || registers(step.written).some(isVector)) : step.route);
const jumps = {
  "previous-move": () => find(isMove, -1),
  previous: () => find(() => true, -1),
  next: () => find(() => true, 1),
  "next-move": () => find(isMove, 1),
};

function show(index) {
  current = index ?? current;
  const step = steps[current];
  const visit = visitOf(step);
  byId("slider").value = current;
  byId("visits").value = visit?.number ?? "";
  byId("position").textContent = `step ${step.number.toLocaleString("en")} of ${run.total.toLocaleString("en")}`;
  byId("instruction").textContent = mirLines.get(step.line)?.text.trim() ?? "";
  byId("caption").textContent = visit
    ? `Lanes: ${visit.title}, ${plural(shared[visit.groups].length, "group")}, one colour each`
    : run.stage === "final" ? "Lanes: final code does not show its groups" : "Lanes: outside any reduction";
  for (const [id, jump] of Object.entries(jumps)) byId(id).disabled = jump() === undefined;
  showListings(step);
  showScalars(step);
  showPicture(step, visit);
}

function start() {
  document.title = `${run.function} - wavecc`;
  byId("title").textContent = run.function;
  byId("subtitle").textContent = `${run.target} · wave ${run.wave} · simulated`;
  byId("source").querySelector("h2").textContent = run.file;
  byId("mir").querySelector("h2").textContent = run.stage === "final" ? "Final MIR" : "MIR";
  byId("error").textContent = run.error;
  byId("error").hidden = !run.error;
  byId("notice").textContent = `This page holds ${steps.length.toLocaleString("en")} of the wave's ${plural(run.total, "step")}; --trace prints them all.`;
  byId("notice").hidden = steps.length === run.total;
  buildListings();

  const menu = byId("visits");
  menu.hidden = !visits.length;
  add(menu, "option", { value: "", disabled: "" }, "Go to a reduction");
  for (const visit of visits) add(menu, "option", { value: visit.number }, `${visit.number + 1}. ${visit.title}`);
  menu.onchange = () => show(visits[menu.value].begin);
  byId("slider").max = steps.length - 1;
  byId("slider").oninput = (event) => show(Number(event.target.value));
  for (const [id, jump] of Object.entries(jumps)) byId(id).onclick = () => show(jump());
  document.onkeydown = (event) => {
    const id = { ArrowLeft: "previous", ArrowRight: "next" }[event.key];
    if (!id || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    show(jumps[event.shiftKey ? `${id}-move` : id]());
  };
  window.onresize = () => show();
  show(run.error ? steps.length - 1 : (visits[0]?.end ?? visits[0]?.begin ?? 0));
}

start();
