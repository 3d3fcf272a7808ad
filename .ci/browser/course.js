// The list, the questions, and the way through them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { COURSE, DATA, EVERY_CASE, FENCE, click, follow, plain, text, visit } from "./visit.js";

const LESSONS = DATA.cases.filter(({ lesson }) => lesson);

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

test("Next case goes through the reference once, and never into the course", EVERY_CASE, () =>
  visit("", async (page) => {
    await click(page, "#stops li a");
    for (const [index, { summary }] of DATA.cases.entries()) {
      assert.equal(await text(page, "#summary"), plain(summary));
      assert.match(await text(page, "#standing"), new RegExp(`^Reference, case ${index + 1} of ${DATA.cases.length} `));
      await click(page, "#neighbours a");
    }
    assert.ok(await page.locator("#index").isVisible());
  }));

test("a case of the course stays in the reference through an answer, its steps and a reload", () =>
  visit("", async (page) => {
    await click(page, "#stops li a");
    await click(page, "#choices button");
    await click(page, "#verdict a");
    await page.click("#last");
    await page.reload();
    await click(page, "#narration a:text('Next case')");
    assert.match(await text(page, "#standing"), /^Reference, case 2 of/);
    await click(page, ".home");
    assert.match(await text(page, "#stops :focus"), new RegExp(DATA.cases[1].summary));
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

test("nothing gives an answer away, and each ordering is right, too weak or too strong", EVERY_CASE, () =>
  visit("", async (page) => {
    for (const { name, site, runs } of DATA.cases.filter(({ kind }) => kind === "weakening")) {
      await follow(page, name);
      const before = await page.evaluate(() => [location.hash, document.title, document.body.innerText].join());
      assert.ok(!before.includes(name) && !before.includes("// Ordering:"), name);
      assert.match(await text(page, "#subject mark"), /^\?$/);
      for (const { ordering, recording } of runs) {
        await follow(page, `${name}?with=${ordering}`);
        const verdict = await text(page, "#verdict");
        assert.equal((await text(page, "#case")).includes(name), ordering === site.written, name);
        if (recording) assert.match(verdict, /^✗ Too weak/, name);
        else if (ordering === site.written) assert.match(verdict, /^✓ Right\. The real code uses this/, name);
        else assert.match(verdict, ordering === "SeqCst" ? /^△ Too strong/ : /^(△ Too strong|✓ Right for this model)/, name);
      }
    }
  }));

test("each lesson marks its lines on a phone, and has one right guess", () =>
  visit("", async (page) => {
    for (const { name } of LESSONS) {
      await follow(page, name);
      assert.ok((await page.locator("#subject [aria-current]").count()) > 0, name);
      assert.ok(await page.$$eval("#subject pre", (all) => all.every((pre) => pre.scrollHeight <= pre.clientHeight)));
      for (const letter of "ABC") await click(page, `button[value=${letter}]`);
      assert.deepEqual((await page.locator(".result").allInnerTexts()).toSorted(), ["✓ Right", "✗ Wrong", "✗ Wrong"]);
    }
  }, { on: "a phone" }));

test("a lesson's outcome has a caption on the model that fails, and then the corrected one", () =>
  visit("", async (page) => {
    for (const { name, lesson, runs } of LESSONS.filter(({ kind }) => kind === "mistake")) {
      await follow(page, `${name}?step=99`);
      assert.match(await text(page, "#narration"), /^✗/);
      const [before, after] = (await text(page, "#panel")).split("This is the corrected model");
      const [failing, cure] = [lesson.listings[0], lesson.cure].map(({ source }) => DATA.functions[source.key].function);
      assert.equal(before.includes(`The check that fails: ${failing}`), Boolean(runs[0].recording.source), name);
      assert.ok(after.includes(`fn ${cure}`) && !after.includes(failing), name);
    }
  }));

test("a lesson steps through the function that it asks about", () => {
  for (const { name, kind, lesson, runs } of LESSONS) {
    for (const [index, { recording }] of runs.entries()) {
      // The question on the rings is about the sender that is suspended.
      const steps = recording.steps.filter(({ lane }) => kind === "mistake" || lane === 0);
      const elsewhere = steps.filter(({ source }) => source.key !== lesson.listings[index].source.key);
      // The second ring finds its slot before it calls that function.
      assert.deepEqual(elsewhere.filter(({ call }) => !call.startsWith("tail_hint.load")), [], name);
    }
  }
});

test("no text refers to a place in the tour", () => {
  const texts = [DATA.stops.map(({ problem }) => problem),
    DATA.cases.map(({ promise, reason, lesson }) => [promise, reason, lesson])];
  assert.doesNotMatch(JSON.stringify(texts), /\b(this|last|next|previous) stop|\bstops? \d|the last three/i);
});

test("each ordering is explained on each screen of the course that shows it, and so is a plain access", () =>
  visit("", async (page) => {
    const unexplained = (shown, explained) => page.evaluate((selectors) => {
      const [words, known] = selectors.map((selector) => [...document.querySelectorAll(selector)].map((node) => node.innerText));
      const used = words.join().match(/Relaxed|Acquire|Release|AcqRel|SeqCst|may write/g) ?? [];
      return used.filter((term) => !known.includes(term));
    }, [shown, explained]);
    for (const { name, site, runs } of COURSE) {
      await follow(page, `${name}?${site ? `with=${site.written}` : "guess=A"}`);
      assert.deepEqual(await unexplained("#subject, #verdict", "#terms dt, #choices strong"), [], name);
      for (let step = 1; step <= runs[0].recording.steps.length + 1; step += 1) {
        await follow(page, `${name}?step=${step}`);
        assert.deepEqual(await unexplained("#narration, #source [aria-current]", "#extra dt"), [], `${name} ${step}`);
      }
    }
  }));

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
    assert.match(await text(page, "#narration .headline"), /✗ The second thread retries/);
    await click(page, "#narration a:text('the second ring')");
    await page.click("#last");
    assert.match(await text(page, "#narration .headline"), /✓ The second thread still finishes/);
  }));

test("the model stays open while the reader answers", () =>
  visit(FENCE, async (page) => {
    await page.click("#model summary");
    await click(page, "button[value=Release]");
    assert.ok(await page.locator("#model pre").isVisible());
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
    // The list's spare is a block, and not the ring's spare cell.
    await follow(page, "list/spare-release?step=99");
    await page.click(".card:has-text('spare.CAS')");
    assert.doesNotMatch(await text(page, "#extra"), /home cell/);
  }));
