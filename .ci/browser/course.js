// The list, the questions, and the way through them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { DATA, FENCE, click, follow, text, visit } from "./visit.js";

const COURSE = DATA.course.flatMap(({ cases }) => cases).map((name) => DATA.cases.find((c) => c.name === name));
const LESSONS = DATA.cases.filter(({ lesson }) => lesson);
const plain = (words) => words.replaceAll(/[`*]/g, "");

test("a student can finish the course by its links alone, and that is remembered", () =>
  visit("", async (page) => {
    await page.click("#theme");
    const theme = () => page.evaluate(() => document.documentElement.style.colorScheme);
    const chosen = await theme();
    await click(page, "#course .onwards a");
    for (const { summary, site, lesson } of COURSE) {
      assert.equal(await text(page, "#summary"), plain(summary));
      await click(page, "#choices button");
      await click(page, "#verdict a");
      await page.click("#last");
      if (!lesson) {
        await click(page, "#narration a:text('Choose again')");
        await click(page, `button[value=${site.written}]`);
      }
      await click(page, "main:not([hidden]) a:text-matches('^(Next case|End of the course)$')");
    }
    await page.reload();
    assert.match(await text(page, "#course"), new RegExp(`${COURSE.length} of ${COURSE.length} done.*finished`, "s"));
    assert.match(await text(page, "#reference"), new RegExp(`${COURSE.length} of ${DATA.cases.length} done`));
    assert.equal(await page.locator("#stops .done").count(), COURSE.length);
    assert.equal(await theme(), chosen);
    await page.evaluate(() => localStorage.clear());
  }));

test("the course has the lessons first, and SeqCst last", () => {
  const level = ({ site }) => (site ? 1 + Number(site.written === "SeqCst") : 0);
  assert.deepEqual(COURSE.map(level), COURSE.map(level).toSorted());
  assert.deepEqual(new Set(COURSE.map(level)), new Set([0, 1, 2]));
});

test("the reference has every case once, and is entered where it was left", () =>
  visit("", async (page) => {
    const links = await page.$$eval("#stops li a", (all) => all.map((link) => link.hash));
    assert.deepEqual([links.length, new Set(links).size], [DATA.cases.length, DATA.cases.length]);
    await click(page, `#stops a[href="${links.at(-9)}"]`);
    await click(page, ".home");
    const left = await page.locator(":focus").boundingBox();
    assert.equal(await page.locator(":focus").getAttribute("href"), links.at(-9));
    assert.ok(left.y > 0 && left.y < 720);
  }));

test("each of the tour's links to a group opens the list at that group", () =>
  visit("", async (page) => {
    const tour = readFileSync(new URL("../../docs/tour.md", import.meta.url), "utf8");
    const groups = [...tour.matchAll(/explorer\.html#([\w-]+\/)\)/g)].map((match) => match[1]);
    assert.ok(groups.length >= 5);
    for (const group of groups) {
      await follow(page, group);
      assert.ok((await page.locator("#stops :focus").getAttribute("href")).startsWith(`#${group}`));
      const count = DATA.cases.filter(({ name }) => name.startsWith(group)).length;
      assert.equal(await page.locator(".wanted").count(), count);
    }
  }));

test("nothing gives an answer away, and each ordering is right, too weak or too strong", () =>
  visit("", async (page) => {
    for (const { name, site, runs } of DATA.cases.filter(({ kind }) => kind === "weakening")) {
      await follow(page, name);
      const before = await page.evaluate(() => [location.hash, document.title, document.body.innerText].join());
      assert.ok(!before.includes(name) && !before.includes("// Ordering:"), name);
      assert.match(await text(page, "#subject mark"), /^\?$/);
      for (const { ordering, recording } of runs) {
        await follow(page, `${name}?with=${ordering}`);
        const verdict = await text(page, "#verdict");
        if (recording) assert.match(verdict, /^✗ Too weak/, name);
        else if (ordering === site.written) assert.match(verdict, /^✓ Right\. This is what ships/, name);
        else assert.match(verdict, ordering === "SeqCst" ? /^△ Too strong/ : /^(△ Too strong|✓ Right for this model)/, name);
      }
    }
  }));

test("each lesson marks its lines on a phone, has one right guess, and ends with its cure", () =>
  visit("", async (page) => {
    for (const { name, kind } of LESSONS) {
      await follow(page, name);
      assert.ok((await page.locator("#subject [aria-current]").count()) > 0, name);
      assert.ok(await page.$$eval("#subject pre", (all) => all.every((pre) => pre.scrollHeight <= pre.clientHeight)));
      for (const letter of "ABC") await click(page, `button[value=${letter}]`);
      assert.deepEqual((await page.locator(".result").allInnerTexts()).toSorted(), ["✓ Right", "✗ Not so", "✗ Not so"]);
      await click(page, "#verdict a");
      await page.click("#last");
      assert.match(await text(page, "#narration"), kind === "mistake" ? /^✗.*corrected model.*fn \w+/s : /^✗/, name);
    }
  }, { on: "a phone" }));

test("each lesson marks the step that is at fault", () =>
  visit("", async (page) => {
    const cards = async (name, hasText) => {
      await follow(page, `mistake/${name}?step=99`);
      return page.locator(".card", { hasText }).allInnerTexts();
    };
    for (const name of ["check-then-pay", "count-then-join"]) {
      assert.match((await cards(name, "goes wrong")).join(), /\.load.*out of date/s);
    }
    assert.match((await cards("swallowed-wake-up", "forgets")).join(), /^first task:/);
    assert.equal((await cards("lock-order", "never woken")).length, 2);
    await follow(page, "mistake/lock-order");
    const marked = await page.locator("#subject [aria-current]").allInnerTexts();
    assert.deepEqual(marked.map((line) => line.replaceAll(/\D/g, "")), ["10", "01"]);
  }));

test("a half-written slot stops one ring and not the other", () =>
  visit("progress/half-written-slot?step=99", async (page) => {
    assert.match(await text(page, "#narration .headline"), /✗ The second thread spins/);
    await click(page, "#narration a:text('the second ring')");
    await page.click("#last");
    assert.match(await text(page, "#narration .headline"), /✓ The second thread finishes/);
  }));

test("a term is explained where it appears, with its counterpart in C", () =>
  visit(FENCE, async (page) => {
    assert.match(await text(page, "#terms"), /fence.*atomic_thread_fence/s);
    await follow(page, "progress/half-written-slot");
    assert.match(await text(page, "#terms"), /CAS.*atomic_compare_exchange_strong.*stamp.*lap/s);
    await follow(page, "mistake/swallowed-wake-up");
    assert.match(await text(page, "#terms"), /task.*event loop.*forget/s);
    await follow(page, "mistake/lock-order?step=5");
    assert.match(await text(page, "#extra"), /futex.*pthread_cond_wait/s);
  }));
