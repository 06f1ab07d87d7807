// The picture: a row for each lane, and from left to right the value, the step's sources, what it wrote, and the result.

const SCALAR = -1; // in place of a lane
const [VALUE, READ, ARROWS, WRITTEN, RESULT] = [0, 1, 3, 4, 5]; // slots; READ has two
const [LEFT, TOP, GAP] = [58, 38, 6];
const SMALLEST_FONT = 9;
const CHARACTER = 0.61; // its width, for a font size of 1

const groupName = (n) => (n < 26 ? "" : groupName(Math.floor(n / 26) - 1)) + String.fromCharCode(65 + (n % 26));

// Lanes above the highest one that ever takes part are left out, unless whole-wave mode turns them on.
function countLanes() {
  const blamed = problems.filter((problem) => run.waves[problem.wave] === wave).flatMap((problem) => problem.lanes);
  const active = wave.steps.reduce((lanes, step) => lanes | BigInt(`0x${step.exec}`), 0n);
  return Math.max(active.toString(2).length, ...blamed.map((lane) => lane + 1));
}

// A float gives up its last digits, and never its exponent. Anything else gives up its middle.
function shorten(text, room) {
  if (text.length <= room) return text;
  if (/^-?\d+(\.\d*|(\.\d*)?e[-+]?\d+)$/.test(text)) {
    for (let digits = room; digits > 0; digits--) {
      const short = `≈${Number(text).toPrecision(digits).replace("e+", "e")}`;
      if (short.length <= room || digits === 1) return short;
    }
  }
  return `${text.slice(0, Math.floor((room - 1) / 2))}…${text.slice(-Math.ceil((room - 1) / 2))}`;
}

function columnsOf(step, visit) {
  const columns = [];
  if (visit) {
    columns.push({ ...register(["value", visit.values, visit.width]), role: "input", slot: VALUE });
    if (visit.result && !isBroken(visit)) {
      columns.push({ ...register(visit.result), name: "result", role: "output", slot: RESULT, pending: current !== visit.end });
    }
    if (current === visit.begin && visit.masks !== null) {
      columns.push({ ...register(["mask & EXEC", visit.masks, 0]), role: "mask", slot: READ, slots: 2 });
    }
    if (current === visit.begin || current === visit.end) return columns;
  }
  const read = step.read.map(register).filter((r, i, all) => all.findIndex((other) => other.name === r.name) === i);
  const moved = read.filter(({ name }) => name === step.route?.[0]);
  const isTelling = (r) => isVector(r) && r.cells.some((cell) => cell !== "?");
  const sources = [...read.filter((r) => r !== moved[0] && isTelling(r)).slice(0, 2 - moved.length), ...moved];
  columns.push(...sources.map((r, index) => ({ ...r, role: "read", slot: ARROWS - sources.length + index })));
  const written = step.written.map(register);
  const target = written.find(isVector) ?? (step.route && written[0]);
  if (target) columns.push({ ...target, role: "written", slot: WRITTEN });
  const exec = Array.from({ length: run.lanes }, (_, lane) => (isActive(step, lane) ? "active" : "off"));
  return columns.length ? columns : [{ name: "EXEC", cells: exec, role: "exec", slot: READ }];
}

function movesOf(step, visit) {
  if (step.route) return { moves: shared[step.route[1]], from: ARROWS - 1, to: WRITTEN };
  if (current !== visit?.end || isBroken(visit)) return { moves: [] };
  // At the end mark, the lines gather each group. In a scan they pass each value on to the group's next lane.
  const gather = (lanes) => lanes.map((lane) => [lane, lane, (lanes[0] + lanes.at(-1)) / 2]);
  const passOn = (lanes) => lanes.slice(1).map((lane, before) => [lanes[before], lane]);
  return { moves: groupsOf(visit).flatMap(visit.gathers ? gather : passOn), from: VALUE, to: RESULT };
}

// Outside a reduction, the other slots have the room of the value and the result.
function gridOf(visit) {
  const frame = byId("frame");
  const lanes = (wave.lanes ??= countLanes());
  const row = Math.max(12, Math.min(28, Math.floor((frame.clientHeight - TOP - 6) / lanes)));
  byId("picture").setAttribute("height", TOP + row * lanes + 4); // first, since a scroll bar takes from the width
  const pitch = (frame.clientWidth - LEFT - 4) / (visit ? 6 : 4);
  return {
    lanes, row, pitch,
    width: frame.clientWidth,
    size: Math.min(12, row - 2),
    x: (slot) => LEFT + (visit ? slot : slot - 1) * pitch,
    y: (lane) => TOP + row * (lane === SCALAR ? lanes / 2 : lane + 0.5),
  };
}

// Golden-angle hues keep any number of neighbouring groups apart.
const look = (group, names) =>
  group === undefined ? { class: names } : { class: `${names} grouped`, style: `--hue:${(250 + 137.5 * group) % 360}` };

function drawLanes(svg, { lanes, row, width, y }, groups, faulty) {
  add(svg.headings, "text", { x: 20, y: 26, class: "faint", "font-size": 10 }, "lane");
  if (groups.size) add(svg.headings, "text", { x: 42, y: 11, class: "faint", "font-size": 10 }, "group");
  for (let lane = 0; lane < lanes; lane++) {
    const label = add(svg, "g", { class: faulty.includes(lane) ? "lane faulty" : "lane", "data-lane": lane });
    if (faulty.includes(lane)) {
      add(label, "rect", { x: 0, y: y(lane) - row / 2, width, height: row });
      add(label, "path", { d: `M3 ${y(lane) - 4}l7 4l-7 4z` });
    }
    add(label, "text", { x: 22, y: y(lane), class: "faint" }, lane);
    if (groups.has(lane)) add(label, "text", { x: 44, y: y(lane), class: "group" }, groupName(groups.get(lane)));
  }
}

function drawArrows(svg, { lanes, x, y }, groups, { moves, from, to }) {
  const curve = (a, b, c, d) => `C${(a + c) / 2} ${b} ${(a + c) / 2} ${d} ${c} ${d}`;
  for (const [source, target, middle] of moves.filter(([source]) => source < lanes)) {
    const [x0, x1] = [x(from + 1) - GAP, x(to)];
    const path = middle === undefined
      ? curve(x0, y(source), x1, y(target))
      : curve(x0, y(source), (x0 + x1) / 2, y(middle)) + curve((x0 + x1) / 2, y(middle), x1, y(target));
    const group = groups.get(target === SCALAR ? source : target);
    const names = groups.size && group === undefined ? "arrow idle" : "arrow";
    add(svg, "path", { ...look(group, names), d: `M${x0} ${y(source)}${path}m-5 -3l5 3l-5 3` });
  }
}

// Beside each mask, a square for each lane that it names.
function drawMasks(svg, { lanes, row, pitch, x, y }, groups, step, masks) {
  const side = Math.min(row, (2 * pitch - GAP) / lanes);
  const box = (lane, named) => `M${x(ARROWS) + named * side} ${y(lane) - row / 2 + 1.5}h${side * 0.85}v${row - 3.5}h${-side * 0.85}z`;
  const all = [...Array(lanes).keys()];
  add(svg.headings, "text", { x: x(ARROWS), y: 26, class: "faint start", "font-size": 10 }, `names lanes 0 → ${lanes - 1}`);
  for (const lane of all.filter((lane) => isActive(step, lane) && masks[lane] !== "?")) {
    const boxes = (isNamed) => all.filter((other) => hasLane(masks[lane], other) === isNamed).map((other) => box(lane, other)).join("");
    add(svg, "path", { class: "unnamed", d: boxes(false) });
    add(svg, "path", { ...look(groups.get(lane), "named"), d: boxes(true) });
  }
}

function drawColumn(svg, { lanes, row, pitch, size, x, y }, groups, step, { name, cells, role, slot, slots = 1, pending }) {
  const column = add(svg, "g", { class: `column ${role}${pending ? " pending" : ""}` });
  const width = slots * pitch - GAP;
  const middle = x(slot) + width / 2;
  const isOfGroup = role === "input" || role === "output";
  const targets = new Set(step.route && role === "written" ? shared[step.route[1]].map((move) => move[1]) : []);
  const headings = svg.headings;
  if (role === "read" || role === "written") add(headings, "text", { x: middle, y: 11, class: "faint", "font-size": 10 }, role);
  add(headings, "text", { x: middle, y: 26, class: `heading ${role}`, "font-size": 12 }, name.startsWith("$") ? name.replace(/_.*_|_/, "…") : name);
  for (const lane of cells.length > 1 ? Array(lanes).keys() : [SCALAR]) {
    const active = lane === SCALAR || (isOfGroup ? groups.has(lane) : isActive(step, lane));
    const names = targets.has(lane) && targets.size === 1 ? "cell target" : "cell";
    const cell = add(column, "g", active ? look(groups.get(lane), names) : { class: `${names} inactive` });
    const full = cells[Math.max(lane, 0)];
    const text = shorten(active || (!isOfGroup && role !== "mask" && full !== "?") ? full : "", Math.floor((width - 2) / (CHARACTER * SMALLEST_FONT)));
    add(cell, "rect", { x: x(slot), y: y(lane) - row / 2 + 0.5, width, height: row - 1.5, rx: 3 });
    add(cell, "text", { x: middle, y: y(lane), "font-size": Math.min(size, (width - 2) / (CHARACTER * text.length)) }, text);
    add(cell, "title", {}, `${name}${lane === SCALAR ? "" : `, lane ${lane}`}: ${full === "?" ? "undefined" : full}`);
  }
}

function showPicture(step, visit, faulty) {
  const [svg, frame, grid] = [byId("picture"), byId("frame"), gridOf(visit)];
  const groups = new Map((visit ? groupsOf(visit) : []).flatMap((lanes, group) => lanes.map((lane) => [lane, group])));
  svg.replaceChildren();
  svg.setAttribute("width", grid.width);
  svg.setAttribute("font-size", grid.size);
  svg.headings = add(svg, "g", { class: "headings" });
  add(svg.headings, "rect", { width: grid.width, height: TOP - 2 });
  drawLanes(svg, grid, groups, faulty);
  drawArrows(svg, grid, groups, movesOf(step, visit));
  for (const column of columnsOf(step, visit)) {
    drawColumn(svg, grid, groups, step, column);
    if (column.role === "mask") drawMasks(svg, grid, groups, step, column.cells);
  }
  const top = grid.y(faulty[0]) - frame.scrollTop;
  if (top < TOP + grid.row / 2 || top > frame.clientHeight - grid.row) frame.scrollTop = grid.y(faulty[0]) - frame.clientHeight / 3;
  svg.append(svg.headings); // in front of the lanes, which scroll beneath them
  frame.onscroll = () => svg.headings.setAttribute("transform", `translate(0 ${frame.scrollTop})`);
  frame.onscroll();
}

function showScalars(step) {
  const box = byId("scalars");
  box.replaceChildren();
  add(box, "span", {}, `EXEC 0x${step.exec}`);
  for (const role of ["read", "written"]) {
    for (const { name, cells } of step[role].map(register).filter((r) => !isVector(r))) {
      add(box, "span", { class: role }, `${name} ${role === "read" ? "=" : "←"} ${cells[0]}`);
    }
  }
}
