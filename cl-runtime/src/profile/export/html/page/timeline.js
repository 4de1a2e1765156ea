const GUTTER = 110, ROW = 20, AXIS = 24, NARROWEST_NS = 50;
// Browsers refuse a taller canvas.
const MAX_ROWS = 750;

const canvas = document.querySelector("canvas");
const tip = document.getElementById("tip");
const endOf = (lane, index) => lane.starts[index] + lane.durations[index];
const whole = profile.lanes.reduce((end, lane) => Math.max(end, endOf(lane, lane.starts.length - 1)), NARROWEST_NS);
const view = { from: 0, length: whole };

// A heading for each group, and then its lanes.
const allRows = profile.lanes.flatMap((lane, index) =>
  lane.group === profile.lanes[index - 1]?.group ? [{ lane }] : [{ heading: lane.group }, { lane }]);
const rows = allRows.slice(0, MAX_ROWS);

// The golden angle keeps neighbouring hues apart, and one name keeps one colour.
const hues = new Map();
const colours = profile.labels.map(({ name, kind }) => {
  if (!kind) return "hsl(215 15% 78%)";
  if (!hues.has(name)) hues.set(name, (205 + 137.5 * hues.size) % 360);
  return `hsl(${hues.get(name)} 62% 66%)`;
});

const chartWidth = () => Math.max(canvas.clientWidth - GUTTER, 1);
const timeAt = (x) => view.from + ((x - GUTTER) / chartWidth()) * view.length;
const xOf = (time) => GUTTER + ((time - view.from) / view.length) * chartWidth();

// `ns` in its own unit, with enough decimals to show a difference of `step`.
function formatTime(ns, step = ns / 100) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([size]) => ns >= size) ?? [1, "ns"];
  return `${(ns / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)))))} ${unit}`;
}

// The first span from `low` on that ends after `time`.
function firstEndingAfter(lane, time, low = 0) {
  for (let high = lane.starts.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (endOf(lane, middle) > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

function drawAxis(pen, colour) {
  const least = (view.length / chartWidth()) * 110;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power >= least));
  const first = Math.ceil(view.from / step);
  for (let tick = 0; tick <= view.length / step; tick++) {
    const time = (first + tick) * step, x = Math.round(xOf(time));
    pen.fillStyle = colour("--rule");
    pen.fillRect(x, 0, 1, canvas.clientHeight);
    pen.fillStyle = colour("--faint");
    pen.fillText(formatTime(time, step), x + 4, AXIS / 2);
  }
}

// Draws at most one span for each pixel, so the cost does not grow with the number of commands.
function drawLane(pen, lane, y) {
  let index = firstEndingAfter(lane, view.from);
  while (index < lane.starts.length && lane.starts[index] < view.from + view.length) {
    const left = Math.max(xOf(lane.starts[index]), GUTTER);
    const width = Math.max(Math.min(xOf(endOf(lane, index)), canvas.clientWidth) - left, 1);
    pen.fillStyle = colours[lane.labels[index]];
    pen.fillRect(left, y + 2, width > 3 ? width - 1 : width, ROW - 4);
    if (width > 36) {
      pen.save();
      pen.beginPath();
      pen.rect(left, y, width - 4, ROW);
      pen.clip();
      pen.fillStyle = "#111";
      pen.fillText(profile.labels[lane.labels[index]].name.slice(0, 200), left + 4, y + ROW / 2);
      pen.restore();
    }
    index = firstEndingAfter(lane, timeAt(left + width), index + 1);
  }
}

function draw() {
  const height = AXIS + rows.length * ROW + 4, style = getComputedStyle(canvas);
  const colour = (name) => style.getPropertyValue(name);
  canvas.style.height = `${height}px`;
  Object.assign(canvas, { width: canvas.clientWidth * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  drawAxis(pen, colour);
  rows.forEach(({ heading, lane }, row) => {
    const y = AXIS + row * ROW;
    if (lane) {
      drawLane(pen, lane, y);
    } else {
      pen.fillStyle = colour("--band");
      pen.fillRect(0, y, canvas.clientWidth, ROW);
    }
    pen.fillStyle = colour(lane ? "--faint" : "--ink");
    pen.fillText(heading ?? lane.name, lane ? 18 : 8, y + ROW / 2);
  });
  const [from, to] = [view.from, view.from + view.length].map((time) => formatTime(time, view.length / 100));
  document.getElementById("range").value = `${from} to ${to}`;
}

function show(from, length) {
  view.length = Math.min(Math.max(length, NARROWEST_NS), whole);
  view.from = Math.min(Math.max(from, 0), whole - view.length);
  tip.hidden = true;
  draw();
}

// Keeps the moment `fixed` where it is on the screen.
function zoom(factor, fixed = view.from + view.length / 2) {
  const length = Math.max(view.length * factor, NARROWEST_NS);
  show(fixed - ((fixed - view.from) * length) / view.length, length);
}

const move = (part) => show(view.from + part * view.length, view.length);

function describe({ offsetX, offsetY, clientX, clientY }) {
  const lane = offsetX >= GUTTER && rows[Math.floor((offsetY - AXIS) / ROW)]?.lane;
  const index = lane && firstEndingAfter(lane, timeAt(offsetX - 1));
  tip.hidden = !(lane && lane.starts[index] <= timeAt(offsetX + 1));
  if (tip.hidden) return;
  const { name, scope, kind } = profile.labels[lane.labels[index]];
  const duration = lane.durations[index], size = lane.sizes[index];
  tip.textContent = [
    name,
    scope && `in ${scope}`,
    `${formatTime(duration)} from ${formatTime(lane.starts[index], duration / 10)}`,
    size && `${size.toLocaleString()} ${kind === "kernel" ? "work-items" : "bytes"}`,
  ].filter(Boolean).join("\n");
  tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${clientY + 16}px`;
}

const keys = {
  "+": () => zoom(1 / 2), "=": () => zoom(1 / 2), "-": () => zoom(2),
  ArrowLeft: () => move(-1 / 5), ArrowRight: () => move(1 / 5), Home: () => show(0, whole),
};
let draggedFrom;
canvas.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
};
canvas.onwheel = (event) => {
  // Over the names, the wheel scrolls the lanes.
  if (event.offsetX < GUTTER) return;
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  move((event.deltaX * pixels) / chartWidth());
  zoom(2 ** ((event.deltaY * pixels) / 240), timeAt(event.offsetX));
};
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  draggedFrom = event.clientX;
};
canvas.onpointermove = (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return describe(event);
  move((draggedFrom - event.clientX) / chartWidth());
  draggedFrom = event.clientX;
};
canvas.onpointerleave = () => (tip.hidden = true);
document.getElementById("zoom-in").onclick = keys["+"];
document.getElementById("zoom-out").onclick = keys["-"];
document.getElementById("zoom-all").onclick = keys.Home;
matchMedia("(prefers-color-scheme: dark)").onchange = onresize = draw;

if (allRows.length > rows.length) {
  add(document.getElementById("warnings"), "li", `the timeline shows ${rows.length} of its ${allRows.length} rows; Perfetto shows all`);
}
document.getElementById("timeline").hidden = rows.length === 0;
draw();
