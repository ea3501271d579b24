// Runs the programs in a scratch directory, and opens what they write in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, afterEach } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

/** Text that would run, load something or end its element if it were taken for markup. */
export const MARKUP = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)> &amp; </td></svg>";

const root = fileURLToPath(new URL("../../../..", import.meta.url));
const programs = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug");
export const sources = join(root, "crates/firthcc/tests/programs/sources");
export const scratch = mkdtempSync(join(tmpdir(), "firth-pages-"));

const candidates = (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, "chromium"));
const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
assert.ok(executablePath, "install chromium, or set CHROMIUM to a browser's path");
const browser = await chromium.launch({
  executablePath,
  chromiumSandbox: process.getuid?.() !== 0,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
const page = await browser.newPage({ viewport: { width: 1500, height: 1000 }, offline: true });

/** @type {string[]} What no page may do: fail, complain, open a dialog, or load anything but a page. */
const faults = [];
page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
page.on("console", (message) => faults.push(message.text()));
page.on("dialog", (dialog) => dialog.dismiss().then(() => faults.push(`dialog ${dialog.message()}`)));
page.on("request", (request) => /^file:.*\.html/.test(request.url()) || faults.push(`request ${request.url()}`));
afterEach(() => assert.deepEqual(faults.splice(0), []));

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * @param {string} name
 * @param {string} text
 */
export function write(name, text) {
  writeFileSync(join(scratch, name), text);
}

/**
 * Runs a shell command, in which `firthcc` and `firth` are the programs that Cargo built last.
 * @param {string} command
 */
export function run(command) {
  const env = { ...process.env, PATH: programs + delimiter + process.env.PATH };
  execFileSync("sh", ["-c", command], { cwd: scratch, env, stdio: "pipe", timeout: 120_000 });
}

/**
 * @param {string} name
 * @param {"light" | "dark"} colorScheme
 * @returns {Promise<Page>}
 */
export async function open(name, colorScheme = "light") {
  await page.emulateMedia({ colorScheme });
  await page.goto(pathToFileURL(join(scratch, name)).href);
  return page;
}

/**
 * Whether the page is light text on a dark ground.
 * @returns {Promise<boolean>}
 */
export function isDark() {
  return page.evaluate(() => {
    const { color, backgroundColor } = getComputedStyle(document.body);
    return Number(color.match(/\d+/)) > Number(backgroundColor.match(/\d+/));
  });
}
