// The list of errors and findings. A click on one goes to its wave and its step.

function goToProblem(problem) {
  chosenProblem = problem;
  if (!("wave" in problem)) return showProblems();
  enterWave(run.waves[problem.wave]);
  show(wave.steps.findIndex((step) => step.number === problem.step));
}

function buildProblems() {
  byId("problems").hidden = !problems.length;
  for (const [index, problem] of problems.entries()) {
    if (problem.severity === "note") { // the other access of the race before it
      problem.element = problems[index - 1].element;
      if ("wave" in problem) add(problem.element, "button", { class: "other" }, "Go to the other access").onclick = () => goToProblem(problem);
      continue;
    }
    problem.element = add(byId("problems"), "li", { class: problem.severity });
    add(problem.element, "button", {}, problem.headline).onclick = () => goToProblem(problem);
    const advice = "watch" in problem && !("wave" in problem) ? `This page holds no step of its wave (--watch ${problem.watch}).` : "";
    add(problem.element, "pre", {}, [problem.details, advice].filter(Boolean).join("\n"));
  }
}

// Only the chosen one shows its notes. It stays open while the reader steps, so that nothing moves.
function showProblems() {
  const list = byId("problems");
  for (const problem of problems) {
    const isOpen = problem.element === chosenProblem?.element;
    if (problem.element.classList.contains("open") === isOpen) continue;
    problem.element.classList.toggle("open", isOpen);
    problem.element.firstChild.setAttribute("aria-expanded", isOpen);
  }
  const top = chosenProblem?.element.offsetTop - list.scrollTop;
  if (top < 0 || top > list.clientHeight - 40) list.scrollTop += top - 20;
}

function problemAt(step) {
  const here = problemsOf(step);
  if (here.length && !here.includes(chosenProblem)) chosenProblem = here[0];
  return here.length ? chosenProblem : undefined;
}
