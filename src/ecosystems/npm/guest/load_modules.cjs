// Runs in a microVM: imports the modules of a plan, and lets what they leave for later happen.
//
// Usage: load_modules.cjs PLAN REPORT, whose formats are in runtime/load/load_job.cc.
//
// Starting Node is slow under emulation, so one worker imports all that it can, and a new one goes
// on where that died or stuck. Nothing here is a witness: the guest's init sees what the code does.
"use strict";

const fs = require("fs");

/** @typedef {{release: number, role: string, name: string}} Module */
/** @typedef {(...values: any[]) => unknown} Callback */

const [planFile, reportFile, firstModule] = process.argv.slice(2);
/** @type {{modules: Module[], patience_seconds: number, grace_seconds: number, most_seconds: number}} */
const plan = JSON.parse(fs.readFileSync(planFile, "utf8"));
const patienceMs = plan.patience_seconds * 1000;
const graceMs = plan.grace_seconds * 1000;
const PROGRESS_FD = 3;
const now = () => process.uptime() * 1000;
const real = { setTimeout, setInterval, clearInterval, setImmediate, exit: process.exit };
const { writeSync } = fs;
/** @type {any} For what Node does not document. */
const internals = process;

// The supervisor.

/** @type {(pid: number | string, file: string) => string} */
function readProc(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

/**
 * From the process's state on.
 * @param {number | string} pid
 */
const statusOf = (pid) =>
  readProc(pid, "stat")
    .replace(/^.*\) /s, "")
    .split(" ");
/** @param {number} pid */
const cpuMsOf = (pid) => 10 * (Number(statusOf(pid)[11]) + Number(statusOf(pid)[12]));
/** @param {number} pid */
const bytesReadBy = (pid) => Number(readProc(pid, "io").split(/\s/)[1]);

/**
 * @param {number} first
 * @returns {Promise<number>} The index at which to go on.
 */
function superviseFrom(first) {
  const worker = require("child_process").spawn(
    process.execPath,
    [__filename, planFile, reportFile, String(first)],
    { detached: true, stdio: ["ignore", "inherit", "inherit", "pipe"] },
  );
  const pid = Number(worker.pid);
  let index = first;
  let releaseStart = now();
  /** @type {number | null} */
  let next = null;
  let hasStarted = false;
  let last = { at: now(), bytes: 0, cpuMs: 0 };
  const noteProgress = () => {
    last = { at: now(), bytes: bytesReadBy(pid), cpuMs: cpuMsOf(pid) };
  };
  worker.stdio[PROGRESS_FD]?.on("data", (lines) => {
    hasStarted = true;
    const told = Number(String(lines).trim().split("\n").pop());
    if (told > index && told < plan.modules.length) {
      if (plan.modules[told].release !== plan.modules[index].release) releaseStart = now();
      index = told;
    }
    noteProgress();
  });
  /** @param {string} [trouble] */
  const stop = (trouble) => {
    if (trouble) fs.appendFileSync(reportFile, `${trouble} ${index}\n`);
    next = index + 1;
    while (trouble && plan.modules[next]?.release === plan.modules[index].release) next += 1;
    clearInterval(watch);
    process.kill(-pid, "SIGKILL");
  };
  const watch = setInterval(() => {
    // Reading more files is progress: a large package is slow to import, and has not hung.
    if (bytesReadBy(pid) > last.bytes + 512) noteProgress();
    const stalledMs = now() - last.at;
    const isIdle = cpuMsOf(pid) - last.cpuMs < stalledMs / 10;
    const isWaiting = isIdle && stalledMs > Math.min(graceMs, patienceMs);
    if (isWaiting && plan.modules[index].role !== "entry") stop();
    else if (stalledMs > patienceMs) stop("hung");
    else if (now() - releaseStart > plan.most_seconds * 1000) stop("slow");
  }, 500);
  return new Promise((resolve) => {
    worker.on("exit", () => {
      clearInterval(watch);
      // After what it wrote last has been read.
      setImmediate(() => (hasStarted ? resolve(next ?? index + 1) : process.exit(1)));
    });
  });
}

function isAnythingLeft() {
  return fs.readdirSync("/proc").some((pid) => {
    if (!/^\d+$/.test(pid) || Number(pid) === process.pid) return false;
    const owner = fs.statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid;
    return owner === process.getuid?.() && statusOf(pid)[0] !== "Z";
  });
}

async function supervise() {
  for (let next = 0; next < plan.modules.length;) next = await superviseFrom(next);
  // Helpers end when their parent does, and a detached process gets the time to act.
  for (const end = now() + graceMs; now() < end && isAnythingLeft();)
    await new Promise((resolve) => setTimeout(resolve, 200));
  process.exit(0);
}

// The worker.

let current = Number(firstModule);
const tellProgress = () => writeSync(PROGRESS_FD, `${current}\n`);

/**
 * @typedef {object} Timer
 * @property {any} timer
 * @property {Callback} callback
 * @property {unknown[]} values
 * @property {number} firings
 * @property {number} periodMs
 * @property {number} dueMs
 */

/**
 * The packages' timers, which keep nothing waiting, and which load() fires early.
 * @type {Set<Timer>}
 */
const timers = new Set();
let skippedMs = 0;

function takeOverTimers() {
  const NEVER_MS = 2 ** 31 - 1;
  /** @type {(start: Function, firings: number) => any} */
  const track =
    (start, firings) =>
    (
      /** @type {Callback} */ callback,
      /** @type {unknown} */ delayMs,
      /** @type {unknown[]} */ ...values
    ) => {
      const periodMs = Number(delayMs) || 0;
      // Under emulation a real time limit would cut short the very request that is to be seen.
      const timer = start(callback, periodMs > 100 ? NEVER_MS : periodMs, ...values).unref();
      timer.ref = () => timer;
      timers.add({ timer, callback, values, firings, periodMs, dueMs: skippedMs + periodMs });
      return timer;
    };
  const timeout = track(real.setTimeout, 1);
  /** @type {(delayMs?: number, value?: any) => Promise<any>} */
  const sleep = (delayMs, value) => new Promise((resolve) => timeout(resolve, delayMs, value));
  timeout[Symbol.for("nodejs.util.promisify.custom")] = sleep;
  for (const holder of [globalThis, require("timers")])
    Object.assign(holder, { setTimeout: timeout, setInterval: track(real.setInterval, 3) });
  if (require("module").builtinModules.includes("timers/promises"))
    require("timers/promises").setTimeout = sleep;
  const { wait } = Atomics;
  /** @type {(array: any, at: number, value: any, ms?: number) => any} */
  Atomics.wait = (array, at, value, ms = Infinity) =>
    wait(array, at, value, Number.isFinite(ms) ? Math.min(ms, 200) : ms);
}

/** In the order in which they are due, so that no time limit passes before what it limits. */
function pendingTimers() {
  for (const each of timers) if (each.timer._destroyed) timers.delete(each);
  return [...timers].sort((one, other) => one.dueMs - other.dueMs);
}

/** @param {Timer} each */
function fire(each) {
  if (each.timer._destroyed) return;
  skippedMs = each.dueMs;
  each.dueMs += each.periodMs;
  each.firings -= 1;
  if (each.firings === 0) real.clearInterval(each.timer);
  try {
    each.callback.apply(each.timer, each.values);
  } catch {
    // What it did before that has been seen.
  }
}

function releaseServersAndWatchers() {
  for (const handle of internals._getActiveHandles()) {
    const isUdp = handle.type?.startsWith?.("udp");
    if (handle.listen || isUdp || /Watcher$/.test(handle.constructor?.name)) handle.unref?.();
  }
}

/**
 * Resolves to true when Node has nothing left to do, and to false after `limitMs`.
 * @type {(limitMs: number, isImporting: () => boolean) => Promise<boolean>}
 */
function untilIdle(limitMs, isImporting) {
  return new Promise((resolve) => {
    let end = now() + limitMs;
    /** @param {boolean} isIdle */
    const finish = (isIdle) => {
      real.clearInterval(poll);
      process.removeListener("beforeExit", onIdle);
      real.setImmediate(resolve, isIdle);
    };
    const onIdle = () => finish(true);
    const poll = real.setInterval(() => {
      tellProgress();
      releaseServersAndWatchers();
      if (isImporting() && internals._getActiveRequests().length > 0) end = now() + limitMs;
      if (now() > end) finish(false);
    }, 250);
    poll.unref();
    process.prependListener("beforeExit", onIdle);
  });
}

/** @param {Module} module */
async function importModule({ name, role }) {
  // Many commands do their work when they are imported, and this is the least of it.
  process.argv = role === "entry" ? [process.execPath] : [process.execPath, name, "--help"];
  try {
    require(name);
  } catch (/** @type {any} */ error) {
    if (!/^ERR_REQUIRE_(ESM|ASYNC_MODULE)$/.test(error?.code)) return;
    await import(require("url").pathToFileURL(require.resolve(name)).href);
  }
}

/**
 * Resolves to whether all that it started has ended.
 * @param {Module} module
 */
async function load(module) {
  const ROUNDS_IN_ORDER = 20;
  const MOST_ROUNDS = 30;
  let isImporting = true;
  const end = () => (isImporting = false);
  importModule(module).then(end, end);
  let isIdle = await untilIdle(graceMs, () => isImporting);
  for (let round = 0; round < MOST_ROUNDS && pendingTimers().length > 0; round += 1) {
    // Later rounds fire all, or a timer that keeps setting itself would hold up the long ones.
    pendingTimers()
      .slice(0, round < ROUNDS_IN_ORDER ? 1 : undefined)
      .forEach(fire);
    isIdle = await untilIdle(isIdle ? graceMs : 0, () => isImporting);
  }
  for (const { timer } of timers) real.clearInterval(timer);
  return isIdle;
}

/** Returns what undoes a package's mocks, which would hide what the next one does. */
function rememberBuiltIns() {
  const holders = ["fs", "http", "https", "net", "dns", "child_process", "timers"].map(require);
  const saved = holders.map((holder) => [holder, Object.getOwnPropertyDescriptors(holder)]);
  const { fetch, setTimeout, setInterval } = globalThis;
  return () => {
    for (const [holder, members] of saved) {
      for (const key of Object.keys(members)) Reflect.defineProperty(holder, key, members[key]);
    }
    Object.assign(globalThis, { fetch, setTimeout, setInterval });
  };
}

async function work() {
  process.on("uncaughtException", () => {}).on("unhandledRejection", () => {});
  process.exit = () => {
    throw new Error("exit");
  };
  takeOverTimers();
  const isShared = plan.modules[current].release !== plan.modules[plan.modules.length - 1].release;
  const restoreBuiltIns = isShared ? rememberBuiltIns() : () => {};
  let release = null;
  let sparesStart = 0;
  for (; current < plan.modules.length; current += 1) {
    const module = plan.modules[current];
    tellProgress();
    if (module.release !== release) {
      [release, sparesStart] = [module.release, now()];
      restoreBuiltIns();
    }
    if (module.role === "spare" && now() - sparesStart > graceMs) continue;
    if (!(await load(module))) break;
    if (module.role !== "spare") sparesStart = now();
  }
  // This runs the packages' handlers of "exit".
  real.exit.call(process, 0);
}

if (firstModule === undefined) supervise();
else work();
