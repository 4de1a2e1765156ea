// Opens the pages in the folder `PAGES`, which `tests/tests/profile/page.rs` writes, in the browser `BROWSER`.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 390, height: 844, hasTouch: true };

export function launch(executablePath = process.env.BROWSER) {
  const isFirefox = executablePath.includes("firefox");
  return puppeteer.launch({
    executablePath,
    browser: isFirefox ? "firefox" : "chrome",
    args: isFirefox ? [] : ["--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"],
    extraPrefsFirefox: { "dom.w3c_touch_events.enabled": 1, "network.dns.disabled": true },
  });
}

/**
 * Gives the function that declares a test of one page. An error in the page's script fails it. The tests of one screen
 * share a tab, because a new tab costs more than most tests.
 */
export function suite() {
  let browser;
  const [tabs, errors] = [new Map(), []];
  before(async () => (browser = await launch()));
  after(() => browser.close());
  const tabFor = async (screen) => {
    if (!tabs.has(screen)) {
      const tab = await browser.newPage();
      tab.on("pageerror", (error) => errors.push(error.message));
      await tab.setViewport(screen);
      tabs.set(screen, tab);
    }
    await tabs.get(screen).bringToFront();
    return tabs.get(screen);
  };
  let visits = 0;
  return (title, file, screen, body) =>
    test(title, { timeout: 120_000 }, async () => {
      const tab = await tabFor(screen);
      // A new address keeps the browser from restoring the last test's scrolling and search.
      await tab.goto(`${pathToFileURL(`${process.env.PAGES}/${file}.html`).href}?${visits++}`);
      const page = new Page(tab, screen);
      try {
        await page.settle();
        await body(page);
      } catch (error) {
        // A finger or a button may still be down.
        tabs.delete(screen);
        throw error;
      } finally {
        assert.deepEqual(errors.splice(0), []);
      }
    });
}

/** Where the timeline's lines are, from the top of its canvas. */
export const Y = { axis: 12, firstLane: 62, secondGroupsLane: 112, memory: 146 };

/** What a user does and sees. Each action waits until it is drawn. */
class Page {
  constructor(tab, { hasTouch, width }) {
    Object.assign(this, { tab, hasTouch, gutter: width < 500 ? 84 : 112 });
  }

  settle() {
    return this.tab.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  /** Gives `use` the elements that match, inside the page. Puppeteer's `$$eval` takes many round trips for that. */
  withAll(selector, use, ...values) {
    const list = [selector, ...values].map((value) => JSON.stringify(value));
    return this.tab.evaluate(`(${use})([...document.querySelectorAll(${list[0]})], ${list.slice(1)})`);
  }

  with(selector, use, ...values) {
    return this.withAll(selector, `([first], ...values) => (${use})(first, ...values)`, ...values);
  }

  texts(selector) {
    return this.withAll(selector, (elements) => elements.map((element) => element.textContent));
  }

  async text(selector) {
    return (await this.texts(selector))[0];
  }

  names(table) {
    return this.texts(`[data-title=${table}] .row > :first-child`);
  }

  box(selector) {
    return this.with(selector, (element) => element.getBoundingClientRect().toJSON());
  }

  /** With a finger, on a screen that has touch. */
  async press(selector, words = "") {
    const find = (elements, words) => {
      const element = elements.find((it) => it.textContent.includes(words));
      element.scrollIntoView({ block: "center" });
      const { x, y, width, height } = element.getBoundingClientRect();
      return [Math.round(x + width / 2), Math.round(y + height / 2)];
    };
    await this.pressAt("click", await this.withAll(selector, find, words));
  }

  pressAt(type, place) {
    return this.until(type, () =>
      this.hasTouch ? this.tab.touchscreen.tap(...place) : this.tab.mouse.click(...place),
    );
  }

  /** A browser may deliver an event some time after its input. */
  async until(type, act) {
    await this.tab.evaluate((type) => {
      const drawn = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      const once = { once: true, capture: true };
      window.delivered = new Promise((done) => addEventListener(type, done, once)).then(drawn);
      return drawn();
    }, type);
    await act();
    await this.tab.evaluate(() => window.delivered);
  }

  /** The place on the screen that is this part of the way along the chart. */
  async place(part, y) {
    await this.with("canvas", (canvas) => canvas.scrollIntoView({ block: "nearest" }));
    const box = await this.box("canvas");
    return [Math.round(box.x + this.gutter + part * (box.width - this.gutter)), Math.round(box.y + y)];
  }

  async pressChart(part, y) {
    await this.pressAt("pointerup", await this.place(part, y));
  }

  async dragChart(from, to, y) {
    const { mouse, touchscreen } = this.tab;
    const [start, middle, end] = [
      await this.place(from, y),
      await this.place((from + to) / 2, y),
      await this.place(to, y),
    ];
    await (this.hasTouch ? touchscreen.touchStart(...start) : mouse.move(...start).then(() => mouse.down()));
    for (const place of [middle, end]) await (this.hasTouch ? touchscreen.touchMove(...place) : mouse.move(...place));
    // A finger that leaves while it moves flings, and the next tap only stops that.
    await setTimeout(300);
    await this.until("pointerup", () => (this.hasTouch ? touchscreen.touchEnd() : mouse.up()));
  }

  async hoverChart(part, y) {
    const place = await this.place(part, y);
    await this.until("pointermove", () => this.tab.mouse.move(...place));
  }

  async keys(...keys) {
    for (const key of keys) await this.tab.keyboard.press(key);
    await this.settle();
  }

  /** The share of the pixels in a band of the canvas that are coloured, and that are grey. */
  ink([from, to], top, height) {
    const count = (canvas, gutter, from, to, top, height) => {
      const width = canvas.width - gutter;
      const { data } = canvas.getContext("2d").getImageData(gutter + from * width, top, (to - from) * width, height);
      const shares = { coloured: 0, grey: 0 };
      for (let at = 0; at < data.length; at += 4) {
        const colour = data.slice(at, at + 3);
        if (data[at + 3] > 100)
          shares[Math.max(...colour) - Math.min(...colour) > 45 ? "coloured" : "grey"] += 4 / data.length;
      }
      return shares;
    };
    return this.with("canvas", count, this.gutter, from, to, top, height);
  }

  /** The texts that the next drawing has, from top to bottom. */
  async drawnTexts(act) {
    await this.tab.evaluate(() => {
      const { fillText } = CanvasRenderingContext2D.prototype;
      window.drawn = new Map();
      CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        window.drawn.set(text, y);
        fillText.call(this, text, x, y);
      };
    });
    await act();
    await this.settle();
    return this.tab.evaluate(() => [...window.drawn].sort((one, other) => one[1] - other[1]).map(([text]) => text));
  }
}
