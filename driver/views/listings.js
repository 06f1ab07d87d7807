// The listings. Lines that come from the same source line share a `link`.

const linked = new Map(); // the elements of each link
const places = new Map(); // the file and the line of each link that has a source
const sourcePanes = new Map(); // by file
const codePanes = new Map(); // by stage, each with its lines by number

const lineOf = (step) => codePanes.get(wave.stage).lines.get(step.line);
const linkOf = (step) => lineOf(step).link;

function mark(className, elements) {
  for (const element of document.querySelectorAll(`.line.${className}`)) element.classList.remove(className);
  for (const element of elements) element?.classList.add(className);
}

function addPane(section, lines, isCode = false) {
  const pane = add(byId(section), "div", { class: "code" });
  pane.onmouseleave = () => mark("hovered", []);
  pane.lines = new Map();
  for (const [number, text, link] of lines) {
    const element = add(pane, "div", { class: "line", "data-number": number }, text);
    const matches = isCode ? (step) => step.line === number : (step) => link && linkOf(step) === link;
    element.onclick = () => show(find(matches, 1) ?? find(matches, 1, -1));
    element.onmouseenter = () => mark("hovered", linked.get(link) ?? []);
    if (link) (linked.get(link) ?? linked.set(link, []).get(link)).push(element);
    pane.lines.set(number, { element, text, link });
  }
  return pane;
}

function buildListings() {
  const { sources, ir, code } = run.listings;
  for (const [file, lines] of sources) {
    sourcePanes.set(file, addPane("source", lines));
    for (const [line, , link] of lines) if (link) places.set(link, { file, line });
  }
  addPane("ir", ir);
  for (const [stage, lines] of Object.entries(code)) codePanes.set(stage, addPane("mir", lines, true));
  byId("source").hidden = !sources.length;
  byId("ir").hidden = !ir.length;
  showFile(sources[0]?.[0]);
}

function showFile(shown) {
  for (const [file, pane] of sourcePanes) pane.hidden = file !== shown;
  byId("source").querySelector("h2").textContent = shown;
}

function showListingsOfWave() {
  for (const [stage, pane] of codePanes) pane.hidden = stage !== wave.stage;
  const dry = wave.stage === run.stage ? "" : ", from the dry run that comes before the final code";
  byId("mir").querySelector("h2").textContent = wave.stage === "final" ? "Assembly" : `MIR${dry}`;
  const elsewhere = [...new Set(wave.steps.map(linkOf))].flatMap((link) => linked.get(link) ?? []);
  mark("ran", [...wave.steps.map((step) => lineOf(step).element), ...elsewhere.filter((line) => !line.closest("#mir"))]);
}

function reveal(element) {
  const pane = element?.parentElement;
  if (!pane) return;
  const top = element.offsetTop - pane.scrollTop;
  const room = pane.clientHeight - element.offsetHeight;
  if (top < 18 || top > room - 18) pane.scrollTop = element.offsetTop - Math.max(0, room / 2);
}

function showListings(step, problem) {
  const link = problem?.link || linkOf(step);
  const inSource = (link) => linked.get(link)?.find((line) => line.closest("#source"));
  const blamed = codePanes.get(wave.stage).lines.get(problem?.line)?.element;
  if (places.has(link)) showFile(places.get(link).file);
  mark("linked", linked.get(link) ?? []);
  mark("current", [lineOf(step).element]);
  mark("faulty", problem ? [inSource(link), blamed] : []);
  mark("noted", problem?.others.map(inSource) ?? []);
  reveal(lineOf(step).element);
  reveal(inSource(link));
  const ir = [...document.querySelectorAll("#ir .linked")];
  reveal((step.visits.length && ir.find((line) => /wave\.(reduce|scan|match)/.test(line.textContent))) || ir[0]);
}
