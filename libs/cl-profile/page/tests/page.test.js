import assert from "node:assert/strict";
import { DESKTOP, PHONE, Y, suite } from "./harness.js";

const check = suite();

/** With a mouse, and on a phone with a finger. */
function checkBoth(title, file, body) {
  check(`${title}, by mouse`, file, DESKTOP, body);
  check(`${title}, by touch`, file, PHONE, body);
}

const LANE = [Y.secondGroupsLane - 11, 22];

checkBoth("a row leads to its longest launch, and opens", "trace", async (page) => {
  await page.press("[data-title=commands] .row button", "relax");
  assert.match(await page.text(".span-details"), /^relax 5\.00 ms from 700 ms · 4,096 work-items · queue 1/);
  assert.equal(await page.text(".in-view"), "687.5 ms to 717.5 ms");
  const { top, bottom } = await page.box("canvas");
  assert(top >= 0 && bottom <= page.tab.viewport().height);
  assert((await page.ink([0.45, 0.55], ...LANE)).coloured > 0.8);

  const bars = await page.withAll(".bars button:enabled", (bars) => bars.map((bar) => bar.title.split(" ")[0]));
  assert.deepEqual(bars, ["3,999", "1"]);
  assert.deepEqual(await page.texts(".variants button"), ["64", "4096"]);
  await page.press(".variants button", "64");
  assert.match(await page.text(".span-details"), /^relax 6\.00 µs from 400.000 ms · 64 work-items/);
  await page.press(".later");
  assert.match(await page.text(".span-details"), /from 400.100 ms/);
  await page.press(".bars button:last-child");
  assert.match(await page.text(".span-details"), /^relax 5\.00 ms/);
});

check("an open row lists the lines that enqueued it", "sites", DESKTOP, async (page) => {
  assert.equal(await page.text("[data-title=commands] .row > :last-child"), "<b>.py:12 +1");
  await page.press("[data-title=commands] .row button", "work");
  assert.deepEqual(await page.texts(".sites span"), ["step (<b>.py:12)", "1,200", "step (<b>.py:7)", "5"]);
  assert.equal(await page.with(".sites span", (it) => it.title), "/src/<b>.py");
});

checkBoth("a span shows its details and chooses its row", "trace", async (page) => {
  await page.pressChart(0.925, Y.secondGroupsLane);
  assert.match(await page.text(".span-details"), /^read buffer 50\.0 ms from 900 ms · 1 MiB/);
  assert.deepEqual(await page.texts(".chosen > :first-child"), ["read buffer"]);
  await page.pressChart(0.2, Y.firstLane);
  assert.match(await page.text(".span-details"), /^clBuildProgram 300 ms .* thread 7/);
  assert.deepEqual(await page.texts("[data-title=host] .chosen > :first-child"), ["clBuildProgram"]);
  await page.pressChart(0.2, Y.secondGroupsLane);
  assert.deepEqual(await page.texts(".chosen, .span-details"), []);
});

check("the keyboard reaches rows and spans", "trace", DESKTOP, async (page) => {
  await page.with("canvas", (it) => it.focus());
  await page.keys("Enter");
  assert.match(await page.text(".span-details"), /^clBuildProgram/);
  await page.keys("ArrowDown", "ArrowDown", "n", "n", "p");
  assert.match(await page.text(".span-details"), /^relax 6\.00 µs from 400.100 ms/);
  await page.keys("Escape", "+", "ArrowRight", "r");
  assert.equal(await page.text(".in-view"), "350 ms to 850 ms");
  assert.deepEqual(await page.names("range"), ["relax", "clBuildProgram"]);
  await page.with("[data-title=commands] .row button", (it) => it.focus());
  await page.keys("Enter");
  assert.match(await page.text(".span-details"), /^read buffer/);
  await page.keys("Enter");
  assert.deepEqual(await page.texts(".chosen"), []);
});

check("dense spans are as high as they are busy, and a legend names them", "trace", DESKTOP, async (page) => {
  const { coloured, grey } = await page.ink([0.42, 0.68], ...LANE);
  assert(coloured > 0.04 && coloured < 0.12 && grey < 0.03, `${coloured} ${grey}`);
  assert.deepEqual(await page.texts(".series > *"), ["read buffer", "relax", "host"]);
  await page.press(".series button", "relax");
  assert.match(await page.text(".span-details"), /^relax 5\.00 ms/);
});

check("gaps under sampling are marked as not measured", "sampled", DESKTOP, async (page) => {
  assert((await page.ink([0.05, 0.35], ...LANE)).grey > 0.08);
  assert((await page.texts(".series > *")).includes("not measured"));
});

check(
  "the middle that the cap left out is marked too, and a row says that its longest is missing",
  "capped",
  DESKTOP,
  async (page) => {
    assert((await page.ink([0.05, 0.35], ...LANE)).grey < 0.03 && (await page.ink([0.5, 0.7], ...LANE)).grey > 0.08);
    // The latest spans are there, with the read at 900 ms, and the time between them is known to be idle.
    assert((await page.ink([0.81, 0.89], ...LANE)).grey < 0.03);
    assert((await page.ink([0.91, 0.94], ...LANE)).coloured > 0.7);
    await page.press(".where button", "own code");
    assert.equal(await page.text(".totals b"), "100 ms from 800 ms to 900 ms");
    await page.press(".clear-range");
    await page.press("[data-title=commands] .row button", "relax");
    assert.match(await page.text(".span-details"), /The longest took 5\.00 ms, and is not on the timeline/);
  },
);

check("on a phone the name stays in view while the columns scroll", "trace", PHONE, async (page) => {
  const cell = (column) => page.box(`[data-title=commands] .row > :${column}-child`);
  const name = await cell("first");
  assert((await cell("last")).right > PHONE.width);
  await page.with(".tables .frame", (frame) => (frame.scrollLeft = 9999));
  assert.equal((await cell("first")).x, name.x);
  assert((await cell("last")).right <= PHONE.width && (await cell("last")).x >= name.right);
  assert(await page.tab.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

checkBoth("the zoom buttons stay under the pointer", "trace", async (page) => {
  await page.press(".zoom-in");
  assert.equal(await page.text(".in-view"), "250 ms to 750 ms");
  const buttons = () => Promise.all([".zoom-in", ".zoom-out"].map((button) => page.box(button)));
  const before = await buttons();
  for (let count = 0; count < 15; count++) await page.press(".zoom-in");
  assert.deepEqual(await buttons(), before);
  assert.equal(await page.text(".in-view"), "499.9924 ms to 500.0076 ms");
});

checkBoth("a drag moves the view", "trace", async (page) => {
  await page.press(".zoom-in");
  await page.dragChart(0.7, 0.3, Y.firstLane);
  assert.match(await page.text(".in-view"), /^4[45]\d ms to 9[45]\d ms$/);
  assert.deepEqual(await page.texts(".span-details"), []);
});

check("the wheel zooms around the pointer", "trace", DESKTOP, async (page) => {
  await page.hoverChart(0.8, Y.firstLane);
  await page.tab.mouse.wheel({ deltaY: -240 });
  await page.tab.waitForFunction(() => !document.querySelector(".in-view").value.startsWith("0"));
  const [from, until] = (await page.text(".in-view")).match(/[\d.]+/g).map(Number);
  assert(Math.abs(from + 0.8 * (until - from) - 800) < 5, `${from} ${until}`);
});

check("two fingers zoom", "trace", PHONE, async (page) => {
  const first = await page.tab.touchscreen.touchStart(...(await page.place(0.25, Y.firstLane)));
  const second = await page.tab.touchscreen.touchStart(...(await page.place(0.5, Y.firstLane)));
  for (const part of [0.625, 0.75]) {
    const place = await page.place(part, Y.firstLane);
    await page.until("pointermove", () => second.move(...place));
  }
  assert.match(await page.text(".in-view"), /^12\d ms to 62\d ms$/);
  for (const finger of [second, first]) await finger.end();
});

checkBoth("a range has its own totals", "trace", async (page) => {
  await page.dragChart(0.6, 0.99, Y.axis);
  assert.deepEqual(await page.names("range"), ["read buffer", "relax", "clFinish"]);
  const [read, relax] = await page.texts("[data-title=range] .row > :nth-child(3)");
  assert(read === "1" && Math.abs(relax.replace(",", "") - 2000) < 50, relax);
  await page.press(".clear-range");
  assert.deepEqual(await page.names("range"), []);
});

check("search filters the tables and the timeline", "trace", DESKTOP, async (page) => {
  await page.tab.type("input", "READ b");
  await page.settle();
  assert.deepEqual([await page.names("commands"), await page.names("host")], [["read buffer"], []]);
  assert.equal((await page.ink([0.42, 0.78], ...LANE)).coloured, 0);
  assert((await page.ink([0.91, 0.94], ...LANE)).coloured > 0.7);
});

checkBoth("the page opens with the answer, and each part leads to its evidence", "trace", async (page) => {
  assert.deepEqual(await page.texts(".figures dd"), ["1.00 s", "79.0 ms", "2 MiB"]);
  assert.deepEqual(await page.texts(".where > *"), [
    "device busy 7.9%",
    "own code 61%",
    "building 30%",
    "waiting on a launch 1.0%",
  ]);
  assert.match(await page.text(".finding"), /^repeated-build: about 300 ms \(30%\) to be wonmain \(solver.c:37\)/);
  assert((await page.box(".finding")).bottom < page.tab.viewport().height);
  assert.match(await page.text(".failure"), /clBuildProgram gave CL_BUILD_PROGRAM_FAILURE.*error: no such name/);
  await page.press(".finding button");
  assert.match(await page.text(".span-details"), /^clBuildProgram 300 ms/);
  await page.press(".failure button");
  assert.equal(await page.text(".status"), "No such span is on the timeline.");
  await page.press(".where button", "device busy");
  assert.match(await page.text(".span-details"), /^read buffer/);
  await page.press(".where button", "own code");
  assert.equal(await page.text(".totals b"), "100 ms from 800 ms to 900 ms");
  assert.match(await page.text(".totals p"), /^No command or call ran here/);
  assert.deepEqual(await page.names("range"), []);
});

check("device memory is drawn over time", "trace", DESKTOP, async (page) => {
  const filled = async (range) => (await page.ink(range, Y.memory - 17, 34)).coloured;
  const [none, half, all] = [await filled([0.1, 0.3]), await filled([0.42, 0.48]), await filled([0.6, 0.9])];
  assert(none === 0 && Math.abs(half - 0.5) < 0.05 && all > 0.95, `${none} ${half} ${all}`);
  await page.hoverChart(0.45, Y.memory);
  assert.equal(await page.text(".tip:not([hidden])"), "1 MiB of device memory");
});

check("an empty process is named beside the others", "with-empty", DESKTOP, async (page) => {
  assert.match(await page.text(".warning"), /^true \(pid \d+\): nothing was traced/);
  assert.match((await page.names("processes")).join(), /true \(pid/);
  assert.match((await page.drawnTexts(() => page.press(".zoom-in"))).join("\n"), /^true \(pid \d+\): no commands$/m);
});

check("ranks are in numeric order, under an axis that stays", "ranks", DESKTOP, async (page) => {
  const texts = await page.drawnTexts(() => page.with(".chart", (chart) => (chart.scrollTop = 9999)));
  const ranks = (names) => [...new Set(names.flatMap((name) => name.match(/rank (\d+)/)?.[1] ?? []))].map(Number);
  assert.deepEqual(ranks(texts).slice(-2), [10, 11]);
  assert(texts.includes("1.0 s"), texts.join());
  assert(Math.abs((await page.box("canvas")).y - (await page.box(".chart")).y) < 2);
  for (const table of ["processes", "devices"]) {
    assert.deepEqual(ranks(await page.texts(`[data-title=${table}] .row`)), [...Array(12).keys()]);
  }
  const column = (number) => page.texts(`[data-title=processes] .row > :nth-child(${number})`);
  assert.deepEqual((await column(2)).slice(2, 5), ["1.00 s", "3.00 s", "1.00 s"]);
  assert.deepEqual((await column(3)).slice(2, 5), ["100.0%", "300.0%", "100.0%"]);
});

check(
  "of 10,000 rows a page is shown, which can be sorted, searched and reached from a span",
  "large",
  DESKTOP,
  async (page) => {
    assert.deepEqual(
      [(await page.names("commands")).length, await page.text(".pager span")],
      [100, "1 to 100 of 10,000"],
    );
    await page.press(".pager button", "Next");
    assert.equal((await page.names("commands"))[0], "kernel 9899");
    await page.press("[data-title=commands] th button", "name");
    assert.deepEqual((await page.names("commands")).slice(1, 3), ["kernel 1", "kernel 2"]);
    // By the number, where the text would put 100 ns above 10.1 µs.
    await page.press("[data-title=commands] th button", "max");
    assert.equal((await page.names("commands"))[0], "kernel 9999");
    await page.pressChart(0.3, Y.firstLane);
    assert.equal(await page.text(".chosen > :first-child"), await page.text(".span-details b"));
    await page.tab.type("input", "kernel 777");
    assert.equal((await page.names("commands")).length, 11);
  },
);

check("a hostile name stays text", "hostile", DESKTOP, async (page) => {
  const markup = "</script><img src=x onerror=";
  await page.hoverChart(0.5, Y.firstLane);
  assert((await page.text(".tip:not([hidden])")).includes(markup));
  await page.pressChart(0.5, Y.firstLane);
  for (const place of [".span-details", ".chosen", ".series", ".where"])
    assert((await page.text(place)).includes(markup));
  assert.deepEqual(await page.tab.evaluate(() => [document.title, document.images.length]), ["OpenCL profile", 0]);
});

check("a comparison has two profiles side by side, and a change leads to both", "comparison", DESKTOP, async (page) => {
  const [before, after] = await page.withAll("canvas", (all) => all.map((it) => it.getBoundingClientRect().toJSON()));
  assert(before.y === after.y && before.right < after.x);
  assert.deepEqual(await page.texts(".side"), ["Before trace.json", "After slower.json"]);
  assert.match(await page.text("[data-title=changes] .row"), /^relax.*\+0\.0%\+80\.0% at 4096: too slow$/);
  await page.press("[data-title=changes] .row button");
  const details = await page.texts(".span-details");
  assert.deepEqual(
    details.map((text) => text.slice(0, 13)),
    ["relax 5.00 ms", "relax 9.00 ms"],
  );
});

check(
  "each note leads to its own evidence, and names and logs can be read on a phone",
  "mistakes",
  PHONE,
  async (page) => {
    const follow = async (words) => {
      const titles = await page.texts(".note");
      await page.press(`.note:nth-child(${titles.findIndex((text) => text.includes(words)) + 1}) button`);
      return page.text(".span-details");
    };
    await page.press(".more");
    assert.match(await follow("small-transfers"), /^write buffer .* · 4 B · /);
    assert.match(await follow("repeated-build"), /^clBuildProgram 20\.0 ms/);
    assert.match(await follow("no such name"), /^clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE · 2\.00 ms/);
    assert.match(await follow("no such type"), /^clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE · 3\.00 ms/);
    assert((await page.ink([0.45, 0.55], Y.firstLane - 11, 22)).coloured > 0.7);

    assert.equal((await page.names("commands")).filter((name) => name.startsWith("solver::")).length, 3);
    for (const selector of [".row > :first-child", ".row button", ".series > *", ".note pre"]) {
      const isCut = await page.withAll(selector, (all) => all.some((it) => it.scrollWidth > it.clientWidth + 1));
      assert(!isCut, selector);
    }
    assert((await page.box(".row > :first-child")).width < 0.6 * PHONE.width);
    const [log, error] = [await page.box(".note pre"), await page.box(".note pre span")];
    assert(error.top >= log.top - 1 && error.bottom <= log.bottom + 1 && error.right <= PHONE.width);
  },
);

check("a size in a comparison leads to that size, and stays with its kernel", "sizes", DESKTOP, async (page) => {
  const [blur, edge] = ["blur<float>", "edge<float>"];
  assert.deepEqual(await page.names("changes"), [blur, "  64 by 8", "  64 by 16", "  4096", edge, "  32", "  128"]);
  const cells = await page.texts("[data-title=changes] .fails:first-child > *");
  assert.deepEqual(cells.slice(2), ["200.19µs", "400.38µs", "+100.0%", "+300.0% at 64 by 8: too slow"]);

  await page.press("[data-title=changes] .row button", "64 by 8");
  const details = (await page.texts(".span-details")).map((text) => text.split(" from")[0]);
  assert.deepEqual(details, [`${blur} 100 µs`, `${blur} 400 µs`]);
  const lengths = async () =>
    (await page.texts(".in-view")).map((text) => text.match(/[\d.]+/g)).map(([from, to]) => (to - from).toFixed(1));
  assert.deepEqual(await lengths(), ["2.4", "2.4"]);
  await page.press(".zoom-in");
  assert.deepEqual(await lengths(), ["1.2", "1.2"]);

  await page.press("[data-title=changes] th button", "after");
  assert.deepEqual(await page.names("changes"), [edge, "  128", "  32", blur, "  4096", "  64 by 8", "  64 by 16"]);
  await page.tab.type("input", "edge<");
  assert.deepEqual(await page.names("changes"), [edge, "  128", "  32"]);
  assert.deepEqual(await page.names("commands"), [edge, edge]);
});
