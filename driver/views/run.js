// The run that page.py recorded, and where the reader stands in it. The scripts share one scope.
// Text from the run reaches the page only through textContent.
"use strict";

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("data").textContent);
const { problems, shared } = run;

let wave = run.waves[0];
let current = 0; // an index into the wave's steps
let chosenVisit; // of the reductions that are under way together, the one that is followed
let chosenProblem;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const count = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const hasLane = (mask, lane) => Boolean((BigInt(mask) >> BigInt(lane)) & 1n);
const isActive = (step, lane) => hasLane(`0x${step.exec}`, lane);
const isVector = (register) => register.cells.length > 1;

// The reader may know better than the page whether an integer has a sign.
function respell(text, width) {
  const style = byId("integers").value;
  if (!style || !width || !/^(-?\d+|0x[\da-f]+)$/.test(text)) return text;
  const number = (style === "signed" ? BigInt.asIntN : BigInt.asUintN)(width, BigInt(text));
  return style === "hex" ? `0x${number.toString(16)}` : String(number);
}

const register = ([name, cells, width]) => ({ name, cells: shared[cells].map((text) => respell(text, width)) });

const problemsOf = (step) => problems.filter((problem) => run.waves[problem.wave] === wave && problem.step === step.number);

function isBroken(visit) {
  return "begin" in visit && problemsOf(wave.steps[visit.begin]).some((problem) => problem.isContract);
}

// Masks that break the contract form no groups, so there lanes go together if their masks are equal.
function groupsOf(visit) {
  if (!isBroken(visit)) return shared[visit.groups];
  const masks = shared[visit.masks];
  const lanes = [...masks.keys()].filter((lane) => isActive(wave.steps[visit.begin], lane));
  return [...new Set(lanes.map((lane) => masks[lane]))].map((mask) => lanes.filter((lane) => masks[lane] === mask));
}
