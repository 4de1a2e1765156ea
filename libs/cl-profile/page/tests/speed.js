// Prints the median milliseconds until the page in the argument is drawn, and then those of a pan and a zoom.

import { pathToFileURL } from "node:url";
import { DESKTOP, launch } from "./harness.js";

const median = (numbers) => numbers.toSorted((one, other) => one - other)[numbers.length >> 1];

/** From a key to the pixels, with nearly all spans in view. */
async function timeKeys(keys) {
  const [canvas, times] = [document.querySelector("canvas"), []];
  for (const key of keys) {
    await new Promise(requestAnimationFrame);
    await new Promise((done) => setTimeout(done));
    let began;
    requestAnimationFrame(() => (began = performance.now()));
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
    await new Promise(requestAnimationFrame);
    canvas.getContext("2d").getImageData(0, 0, 1, 1);
    times.push(performance.now() - began);
  }
  return times;
}

const browser = await launch();
const [ready, pans, zooms] = [[], [], []];
for (let round = 0; round < 5; round++) {
  const tab = await browser.newPage();
  await tab.setViewport(DESKTOP);
  const began = performance.now();
  await tab.goto(pathToFileURL(process.argv[2]).href);
  await tab.waitForFunction(() => document.querySelector(".in-view")?.value);
  ready.push(performance.now() - began);
  zooms.push(...(await tab.evaluate(timeKeys, Array(5).fill("Home"))));
  pans.push(...(await tab.evaluate(timeKeys, ["+", "ArrowLeft", "ArrowRight", "ArrowLeft", "ArrowRight"])));
  await tab.close();
}
await browser.close();
console.log([ready, pans, zooms].map(median).join(" "));
