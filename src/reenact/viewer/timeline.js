// The timeline: its buttons, its ruler, the plots and a lane for each finding. It follows page.js, in the same scope.
const timeline = make("div", "timeline", bottom);
const [transport, ruler, plots, lanes] = ["transport", "ruler", "plots", "lanes"].map((id) => make("div", id, timeline));
const [ticks, flagged] = ["ticks", "flagged"].map((id) => make("div", id, ruler));

function button(text, label, onclick) {
  return Object.assign(make("button", "", transport), { textContent: text, ariaLabel: label, title: label ?? "", onclick });
}
const play = button("Pause", null, () => send({ action: "play" }));
button("‹", "Step back", () => send({ action: "back" }));
button("›", "Step forward", () => send({ action: "forward" }));
const clock = Object.assign(make("input", "", transport), { type: "number", min: 0, step: "any", ariaLabel: "Time (s)" });
const length = make("span", "", transport);
const unmark = button("Clear mark", null, () => send({ action: "mark" }));
const fold = button("", null, () => (fold.ariaExpanded = !(lanes.hidden = !lanes.hidden)));
Object.assign(ruler, { role: "slider", tabIndex: 0, ariaLabel: "Timeline", ariaValueMin: 0 });
fold.ariaExpanded = true;

// Scrubbing
let [seconds, cursor] = [0, 0];
const scrub = (time) => send({ seek: Math.min(Math.max(time, 0), seconds), action: "pause" });
function scrubs(area) {
  const follow = (event) => {
    const { x, width } = area.getBoundingClientRect();
    if (area.hasPointerCapture(event.pointerId)) scrub((seconds * (event.clientX - x)) / width);
  };
  area.classList.add("seeks");
  area.onpointermove = follow;
  area.onpointerdown = (event) => {
    area.setPointerCapture(event.pointerId);
    follow(event);
  };
}
scrubs(ruler);
ruler.onkeydown = (event) => {
  const time = { Home: 0, End: seconds, ArrowLeft: cursor - 1, ArrowRight: cursor + 1 }[event.key];
  if (time === undefined) return;
  scrub(time);
  event.stopPropagation(); // Viser turns its camera with the arrows.
};
clock.onchange = () => clock.value && scrub(clock.valueAsNumber);
clock.onkeydown = (event) => event.key === "Enter" && clock.blur();
// A time that is out of range may leave the cursor where it was, and the viewer then has no news for the box.
clock.onblur = () => (clock.value = cursor.toFixed(2));

// Drawing. Places are given in seconds, and page.css divides them by the timeline's --seconds.
function place(tag, parent, start, end = start) {
  const element = make(tag, "", parent);
  element.style.setProperty("--start", start);
  element.style.setProperty("--end", end);
  return element;
}
function drawTicks() {
  const least = Math.max(seconds / Math.max(1, ruler.clientWidth / 70), 0.01);
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
  ticks.replaceChildren();
  for (let n = 0; n * step < seconds - least / 2; n++) place("span", ticks, n * step).textContent = `${+(n * step).toFixed(2)} s`;
}
function drawPlot({ title, series, peak }) {
  const isOfTime = root.dataset.mode === "playback";
  const points = Object.values(series).flat();
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [first, last, top] = [isOfTime ? 0 : Math.min(...xs), Math.max(...xs), Math.max(...ys, 1e-9)];
  const figure = make("figure", "", plots);
  const caption = make("figcaption", "", figure);
  make("span", "", caption).textContent = title;
  const area = make("div", "", figure);
  const draw = (tag, parent) => parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  const svg = draw("svg", area);
  svg.setAttribute("viewBox", `${first} -0.03 ${last - first || 1} 1.06`);
  svg.setAttribute("preserveAspectRatio", "none");
  for (const [name, line] of Object.entries(series)) {
    const [legend, curve] = [make("span", "", caption), draw("polyline", svg)];
    legend.textContent = Object.keys(series).length > 1 || name === "beside" ? `${name} ` : "";
    make("output", "", legend).ariaLive = "off";
    legend.dataset.series = curve.dataset.series = name;
    curve.setAttribute("points", line.map(([x, y]) => `${x},${1 - y / top}`).join(" "));
  }
  make("small", "", caption).textContent = `at most ${peak}`;
  if (!isOfTime) return;
  svg.style.setProperty("--end", last);
  scrubs(area);
}
function drawLane({ kind, label, text, worst_time, ranges, is_beside, is_minor }, number) {
  const lane = Object.assign(make("button", "", lanes), { title: text, ariaPressed: false });
  lane.onclick = () => send({ action: "mark", lane: number });
  if (is_beside) lane.dataset.series = "beside";
  lane.classList.toggle("minor", is_minor);
  const words = make("span", "", lane);
  make("b", "", words).textContent = `${is_beside ? "beside: " : ""}${is_minor ? "minor " : ""}${kind}`;
  words.append(` ${label}`);
  for (const [start, end] of ranges) for (const parent of is_beside || is_minor ? [lane] : [lane, flagged]) place("i", parent, start, end);
  place("em", lane, worst_time);
}

let readings = [];
function showReadings(all = readings) {
  readings = all;
  [...plots.children].forEach((figure, n) => {
    for (const value of figure.querySelectorAll("output")) value.textContent = all[n]?.[value.parentElement.dataset.series] ?? "";
  });
}
Object.assign(parts, {
  plots: (all) => {
    // While the next episode is read, the timeline keeps its height, so that the 3D view does not jump.
    timeline.style.minHeight = all.length ? "" : `${timeline.offsetHeight}px`;
    plots.replaceChildren();
    all.forEach(drawPlot);
    showReadings();
  },
  readings: showReadings,
  seconds: (total) => {
    ruler.ariaValueMax = seconds = total;
    timeline.style.setProperty("--seconds", total || 1);
    length.textContent = `of ${total.toFixed(2)} s`;
    drawTicks();
  },
  time: (time) => {
    ruler.ariaValueNow = cursor = time;
    timeline.style.setProperty("--time", time);
    if (document.activeElement !== clock) clock.value = time.toFixed(2);
  },
  is_playing: (is) => (play.textContent = is ? "Pause" : "Play"),
  lanes: (all) => {
    lanes.replaceChildren();
    flagged.replaceChildren();
    all.forEach(drawLane);
    fold.hidden = !all.length;
    fold.textContent = `${all.length} finding${all.length > 1 ? "s" : ""}`;
  },
  marked: (number) => {
    [...lanes.children].forEach((lane, n) => (lane.ariaPressed = n === number));
    unmark.hidden = number === null;
  },
});

// The 3D view ends above the timeline, which so hides no feet.
new ResizeObserver(() => {
  const covered = root.dataset.mode === "playback" ? innerHeight - timeline.getBoundingClientRect().top : 0;
  document.documentElement.style.setProperty("--timeline", `${covered}px`);
  drawTicks();
}).observe(timeline);
