// Keeps a view current: listens to the gateway, swaps in what has changed, and says when it cannot.

import { DOUBLE_TAP_MS, guardMoves } from "./taps.js";

const SILENCE_MS = 3000; // it beats every second
const UNSEEN_CHECK_MS = 10_000;
const UNPROVEN_MS = 300_000; // with no link for so long, the login may have ended
const { body } = document;
const { follows } = body.dataset;
const byId = (id) => document.getElementById(id);
const regions = (root) => root.querySelectorAll("[data-live]");
const shown = new Map([...regions(document)].map((region) => [region.id, region.innerHTML]));
const otherTabs = new BroadcastChannel("login");

let version = body.dataset.version;
let heard = { time: Number(body.dataset.time), offset: Number(body.dataset.offset), at: performance.now() };
let stream, watchdog, release, isPressing, isFetching, wantsMore, isLeaving;

const shipNow = () => new Date((heard.time + heard.offset) * 1000);
export const shipDate = () => shipNow().toISOString().slice(0, 10);

// Only once: a log-out ends the stream too, and a second load would wipe what had been typed.
// The screen is cleared first, for the next page may be slow to come, or not come at all.
export function leave(address, { tellOtherTabs } = {}) {
  if (tellOtherTabs) otherTabs.postMessage("check");
  if (isLeaving) return;
  wipe();
  location.replace(address);
}

function wipe() {
  isLeaving = true;
  hangUp();
  body.replaceChildren();
}

// Leaves if the login that this view was drawn for has ended, or has given way to another.
async function isStillLoggedIn() {
  const response = await fetch("/api/session").catch(() => null);
  const session = response?.ok && await response.json().catch(() => null);
  if (response?.status === 401) leave("/login");
  else if (session && session.csrf !== body.dataset.csrf) leave("/");
  return Boolean(session) && !isLeaving;
}

export async function fetchView(address) {
  const response = await fetch(address);
  if (response.redirected) leave(response.url);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export async function refresh() {
  wantsMore = true;
  if (isFetching || isPressing) return;
  isFetching = true;
  try {
    while (wantsMore) {
      wantsMore = false;
      const fresh = await fetchView(location.href);
      if (isLeaving) return;
      if (isPressing) return void (wantsMore = true); // a row must not move under a finger
      const refusal = fresh.getElementById("refusal");
      if (refusal || !fresh.body.dataset.time) throw new Error(refusal?.textContent);
      if (fresh.body.dataset.csrf !== body.dataset.csrf) return leave("/");
      guardMoves(() => {
        regions(fresh).forEach(swap);
        showAges();
      });
      version = fresh.body.dataset.version;
      warn("stale", "");
    }
  } catch (error) {
    warn("stale", `This view is not being updated. ${error.message}`);
  } finally {
    isFetching = false;
  }
}

function swap(fresh) {
  const region = byId(fresh.id);
  const html = fresh.innerHTML;
  if (!region || shown.get(fresh.id) === html) return;
  const controls = (root, selector) => [...root.querySelectorAll(selector)];
  const fields = controls(region, "input:not([type=checkbox]), textarea");
  if (fields.some((field) => field.value !== field.defaultValue)) return; // someone is typing there
  const keyOf = (control) => control.dataset.body ?? control.getAttribute("href") ?? control.name + control.value;
  const focused = region.contains(document.activeElement) && keyOf(document.activeElement);
  const ticked = controls(region, "input:checked").map(keyOf);
  shown.set(fresh.id, html);
  region.replaceChildren(...fresh.childNodes);
  for (const control of controls(region, "a, button, input, textarea")) {
    if (ticked.includes(keyOf(control))) control.checked = true;
    if (focused && keyOf(control) === focused) control.focus({ preventScroll: true });
  }
  if (focused && !region.contains(document.activeElement)) {
    region.tabIndex = -1; // its control has gone, and the next Tab should start from here
    region.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("swapped"));
}

export function showAges() {
  const now = heard.time + (performance.now() - heard.at) / 1000;
  for (const element of document.querySelectorAll("time[data-age]")) {
    const minutes = (now - Date.parse(element.dateTime) / 1000) / 60;
    element.textContent =
      minutes < 1 ? `${Math.max(0, Math.floor(minutes * 60))} s ago`
      : minutes < 90 ? `${Math.floor(minutes)} min ago`
      : minutes < 2880 ? `${Math.round(minutes / 60)} h ago`
      : `${Math.floor(minutes / 1440)} days ago`;
  }
}

function warn(id, text) {
  const banner = byId(id);
  if (banner && banner.textContent !== text) banner.textContent = text;
}

// Until the login is known to stand, a view of people shows nothing.
function veil() {
  body.classList.add("veiled");
  byId("link").textContent = "Paused";
}

function setLost(isLost) {
  if (!isLost) body.classList.remove("veiled");
  else if (performance.now() - heard.at > UNPROVEN_MS) veil();
  body.classList.toggle("lost", isLost);
  byId("link").textContent = isLost ? "No link" : "Live";
  warn("lost", isLost ? `No link to the gateway since ${byId("clock").textContent}. Every figure here is out of date.` : "");
}

function onBeat({ data }) {
  const beat = JSON.parse(data);
  heard = { time: beat.time, offset: beat.utc_offset_s, at: performance.now() };
  const local = shipNow();
  const month = local.toLocaleString("en-US", { month: "short", timeZone: "UTC" });
  byId("clock").textContent = `${local.getUTCDate()} ${month} ${local.toISOString().slice(11, 16)}`;
  setLost(false);
  warn("problems", beat.problems.length ? `The figures may be behind: ${beat.problems.join(", and ")}.` : "");
  if (follows && beat.versions[follows] !== version) refresh();
  expectBeat();
}

function expectBeat() {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => { setLost(true); listen(); }, SILENCE_MS);
}

function onBreak() {
  stream.close(); // the watchdog opens another
  setLost(true);
  isStillLoggedIn();
}

function hangUp() {
  stream?.close();
  clearTimeout(watchdog);
}

// A browser allows few connections to one host, so a tab that is out of sight gives its own up.
async function listen() {
  hangUp();
  if (isLeaving) return;
  if (document.hidden) return veil();
  expectBeat();
  if (!(await isStillLoggedIn()) || document.hidden) return;
  stream?.close();
  stream = new EventSource("/api/events");
  stream.onmessage = onBeat;
  stream.onerror = onBreak;
}

if (body.dataset.time) {
  document.addEventListener("visibilitychange", listen);
  otherTabs.onmessage = isStillLoggedIn;
  setInterval(() => document.hidden && isStillLoggedIn(), UNSEEN_CHECK_MS);
  // A browser may keep the page as it is for its Back button, whatever the headers say.
  addEventListener("pagehide", wipe);
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  addEventListener("pointerdown", () => {
    clearTimeout(release);
    isPressing = true;
  });
  for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
    addEventListener(end, () => {
      clearTimeout(release);
      release = setTimeout(() => {
        isPressing = false;
        if (wantsMore) refresh();
      }, DOUBLE_TAP_MS);
    });
  }
  setInterval(showAges, 1000);
  showAges();
  listen();
}
