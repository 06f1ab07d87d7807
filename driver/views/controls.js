// Moving between steps, and the start.

function find(matches, direction, from = current) {
  const { steps } = wave;
  for (let index = from + direction; steps[index]; index += direction) if (matches(steps[index], index)) return index;
  return undefined;
}

function visitOf(step) {
  const open = step.visits.map((number) => wave.visits[number]);
  return open.find((visit) => visit.begin === current || visit.end === current) ?? (open.includes(chosenVisit) ? chosenVisit : open[0]);
}

function movesValuesOf(visit) {
  const isCopy = (step) => /= (COPY|PHI|REG_SEQUENCE) /.test(lineOf(step).text);
  const isVectorWrite = ([, cells]) => shared[cells].length > 1;
  return (step, index) =>
    index === visit.begin || index === visit.end ||
    (step.carries.includes(visit.number) && !isCopy(step) && (step.route || step.written.some(isVectorWrite)));
}

// Reductions that share a mask run interleaved. Move takes one of them to its end, and then the next from its start.
function nextMove(direction) {
  const edgeOf = (visit) => (direction > 0 ? visit.first : find((step) => step.visits.includes(visit.number), -1, visit.end + 1 || wave.steps.length));
  if (!chosenVisit) {
    const index = find((step) => step.route || step.visits.length, direction);
    const visit = wave.visits[wave.steps[index]?.visits.at(direction > 0 ? 0 : -1)];
    return visit ? [edgeOf(visit), visit] : index === undefined ? undefined : [index];
  }
  const own = find(movesValuesOf(chosenVisit), direction);
  if (own !== undefined) return [own, chosenVisit];
  const neighbour = wave.visits[chosenVisit.number + direction];
  const between = find((step) => step.route && !step.visits.length, direction);
  if (neighbour && !(direction * (edgeOf(neighbour) - between) > 0)) return [edgeOf(neighbour), neighbour];
  return between === undefined ? undefined : [between];
}

const nextStep = (direction) => wave.steps[current + direction] && [current + direction];
const jumps = {
  "previous-move": () => nextMove(-1),
  previous: () => nextStep(-1),
  next: () => nextStep(1),
  "next-move": () => nextMove(1),
};

function jump(id) {
  const [index, visit] = jumps[id]() ?? [];
  show(index, visit);
}

function captionOf(visit) {
  if (!visit) return "Lanes";
  const groups = groupsOf(visit).length;
  return `Lanes: ${visit.title}, ${isBroken(visit) ? `broken contract, ${plural(groups, "mask")}` : plural(groups, "group")}`;
}

function show(index = current, visit = chosenVisit) {
  [current, chosenVisit] = [index, visit];
  const step = wave.steps[current];
  const problem = problemAt(step);
  chosenVisit = visitOf(step);
  byId("slider").value = current;
  byId("visits").value = chosenVisit?.number ?? "";
  byId("position").textContent = `step ${count(step.number)} of ${count(wave.total)}`;
  byId("instruction").textContent = lineOf(step).text.trim();
  byId("instruction").className = problem?.line === step.line ? "faulty" : "";
  byId("caption").textContent = captionOf(chosenVisit);
  for (const [id, target] of Object.entries(jumps)) byId(id).disabled = !target();
  showProblems();
  showListings(step, problem);
  showScalars(step);
  showPicture(step, chosenVisit, problem?.lanes ?? []);
}

function showNotes(...more) {
  byId("notice").textContent = [...run.notes, ...more].join(" ");
  byId("notice").hidden = !byId("notice").textContent;
}

function enterWave(chosen) {
  [wave, current, chosenVisit] = [chosen, 0, undefined];
  const { steps, visits, total } = wave;
  byId("waves").value = run.waves.indexOf(wave);
  byId("slider").max = steps.length - 1;
  const menu = byId("visits");
  menu.hidden = !visits.length;
  menu.replaceChildren();
  add(menu, "option", { value: "", disabled: "" }, "Go to a reduction");
  for (const { number, title, link } of visits) {
    const place = places.get(link);
    const where = place ? `${sourcePanes.size > 1 ? `${place.file.split("/").at(-1)}:` : "line "}${place.line}: ` : "";
    add(menu, "option", { value: number }, `${number + 1}. ${where}${title}`);
  }
  const held = `This page holds ${count(steps.length)} of the wave's ${plural(total, "step")}; --trace --watch ${wave.number} prints them all.`;
  showNotes(...(steps.length < total ? [held] : []));
  showListingsOfWave();
}

function openWave(chosen) {
  const problem = problems.find((problem) => run.waves[problem.wave] === chosen);
  if (problem) return goToProblem(problem);
  chosenProblem = problems.find((problem) => !("watch" in problem));
  enterWave(chosen);
  show(wave.visits[0]?.end ?? wave.visits[0]?.first ?? 0);
}

function buildControls() {
  const hasStages = run.waves.some(({ stage }) => stage !== run.stage);
  run.waves.forEach(({ name, stage }, value) => {
    add(byId("waves"), "option", { value }, name + (hasStages ? (stage === "final" ? ", assembly" : ", MIR") : ""));
  });
  byId("waves").disabled = run.waves.length === 1;
  byId("waves").onchange = () => openWave(run.waves[byId("waves").value]);
  byId("visits").onchange = () => show(wave.visits[byId("visits").value].first, wave.visits[byId("visits").value]);
  byId("integers").onchange = () => show();
  byId("slider").oninput = (event) => show(Number(event.target.value));
  for (const id of Object.keys(jumps)) byId(id).onclick = () => jump(id);
  document.onkeydown = (event) => {
    const id = { ArrowLeft: "previous", ArrowRight: "next" }[event.key];
    if (!id || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    jump(event.shiftKey ? `${id}-move` : id);
  };
  window.onresize = () => show();
}

function start() {
  buildProblems();
  document.title = `${run.function} - wavecc`;
  byId("title").textContent = run.function;
  byId("subtitle").textContent = `${run.target} · simulated`;
  buildListings();
  buildControls();
  openWave(wave);
}

start();
