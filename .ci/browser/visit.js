// Opens docs/explorer.html in a headless browser: Chromium, or with BROWSER=firefox, Firefox.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, before } from "node:test";

import { chromium, firefox } from "playwright-core";

export const PAGE = new URL("../../docs/explorer.html", import.meta.url);
export const HTML = readFileSync(PAGE, "utf8");
export const RECORDINGS = HTML.match(/id="recordings">(.*?)<\/script>/s)[1];
export const DATA = JSON.parse(RECORDINGS);
export const COURSE = DATA.course.flatMap(({ cases }) => cases).map((name) => DATA.cases.find((c) => c.name === name));
export const FENCE = "event-count/register-fence";

const IS_FIREFOX = process.env.BROWSER === "firefox";
/** The options of a test that visits every case. Firefox is too slow for those. */
export const EVERY_CASE = { skip: IS_FIREFOX && "Chromium visits every case" };

const screen = (width, height) => ({ viewport: { width, height } });

export const SCREENS = {
  "a phone": screen(360, 740),
  "a wide phone": screen(390, 720),
  "a wide phone on its side": screen(750, 342),
  "a short phone": screen(375, 553),
  "a phone on its side": screen(667, 375),
  "a projector at 200%": screen(640, 360),
  "a projector": screen(1280, 720),
  "a monitor": screen(1920, 1080),
};

const path = (program) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();

let browser;

before(async () => {
  browser = await (IS_FIREFOX
    // This channel drives an unpatched Firefox. Playwright 1.65 needs a command that Debian's lacks.
    ? firefox.launch({ channel: "moz-firefox", executablePath: path("firefox-esr") })
    : chromium.launch({
      executablePath: path("chromium"),
      // Chromium refuses to start its sandbox as root.
      chromiumSandbox: process.getuid() !== 0,
      args: ["--disable-gpu", "--disable-quic"],
    }));
});

after(() => browser?.close());

/** Runs `check` on a new page. Any console message or request for another file is a failure. */
export async function visit(hash, check, { on = "a projector", file = PAGE } = {}) {
  const page = await browser.newPage(SCREENS[on]);
  page.setDefaultTimeout(10_000);
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack || error.message));
  page.on("request", (sent) => sent.url().startsWith(file.href) || problems.push(sent.url()));
  try {
    await page.goto(`${file.href}#${hash}`);
    await check(page);
  } finally {
    await page.close();
    assert.deepEqual(problems, []);
  }
}

export const plain = (words) => words.replaceAll(/[`*]/g, "");

export const text = (page, selector) => page.locator(selector).innerText();

/** Follows `hash`, and returns when the page has shown it. */
export const follow = (page, hash) =>
  page.evaluate((to) => new Promise((resolve) => {
    addEventListener("hashchange", () => resolve(), { once: true });
    location.hash = to;
  }), hash);

/** Clicks something that changes the address, and returns when the page has followed. */
export async function click(page, selector) {
  await page.evaluate(() => {
    window.followed = new Promise((resolve) => addEventListener("hashchange", () => resolve(), { once: true }));
  });
  await page.locator(selector).first().click();
  await page.evaluate(() => window.followed);
}
