// Requests to the server, one task at a time, with word of a wait or a problem.

import { $ } from "./dom.js";
import { focusInWindow, keepFocus } from "./focus.js";
import { showMessage } from "./messages.js";

const PATIENCE_MS = 300;
const RETRY_MS = 2000;
let retry = null;
let queue = Promise.resolve();

export async function request(method, path, query = {}, body = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const url = `api/${path}?${new URLSearchParams(given)}`;
  const response = await fetch(url, { method, body: sent }).catch(() => {
    throw new Error("The server does not answer. Is Blitz still running in its terminal?");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  showUnsaved(answer.unsaved);
  return answer;
}

/** While a match cannot be written, says why and has the server try again. */
function showUnsaved(cause) {
  const words = cause ? `A match is not recorded yet (${cause}). Blitz keeps trying.` : "";
  if ($("unsaved").textContent !== words) $("unsaved").textContent = words; // announced once
  $("unsaved").hidden = !cause;
  clearTimeout(retry);
  if (cause) retry = setTimeout(() => request("POST", "save").catch(() => {}), RETRY_MS);
}

/** Runs after all earlier tasks, so keys that are typed ahead meet the table they were meant for. */
export function enqueue(task) {
  queue = queue.then(async () => {
    const wait = { over: false };
    const timer = setTimeout(explainWait, PATIENCE_MS, wait);
    const follow = focusInWindow();
    document.body.dataset.busy = true;
    try {
      await task();
    } catch (error) {
      showMessage(error.message);
    }
    keepFocus(follow);
    clearTimeout(timer);
    wait.over = true;
    $("waiting").hidden = true;
    document.body.dataset.busy = false;
  });
}

async function explainWait(wait) {
  const lobby = await request("GET", "lobby").catch(() => null);
  if (wait.over) return;
  $("waiting").textContent =
    lobby?.compiled === false ? "Compiling the game. Only the first start is slow." : "Thinking…";
  $("waiting").hidden = false;
}
