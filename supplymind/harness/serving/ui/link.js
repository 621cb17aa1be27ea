// The page's link to its session, which outlives a reload. Every request is safe to send again.

const ANSWER_WITHIN_MS = 20_000, FIRST_RETRY_MS = 300, SLOWEST_RETRY_MS = 5000, PASSING_FAULTS = [502, 503, 504];
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const notify = (words) => Object.assign(part("notice"), { hidden: !words, textContent: words ?? "" });
const EXPIRED = "This session has expired. Start a new episode.";
class Expired extends Error {}

// The history's entry keeps it, since a framed page may be denied the tab's storage.
let session = history.state?.session ?? null;

function keepSession(id) {
  session = id;
  history.replaceState({ ...history.state, session }, "");
}

async function answerTo(method, path, body) {
  const request = { method, headers: session ? { "X-Session-Id": session } : {}, body: body && JSON.stringify(body), cache: "no-store" };
  for (let wait = FIRST_RETRY_MS; ; wait = Math.min(2 * wait, SLOWEST_RETRY_MS)) {
    try {
      const response = await fetch(path, { ...request, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
      if (!PASSING_FAULTS.includes(response.status)) {
        const answer = { status: response.status, text: await response.text() };
        if (wait > FIRST_RETRY_MS) notify(null);
        return answer;
      }
    } catch {
      // The request or its answer was lost.
    }
    notify("The server has not answered yet. Trying again; nothing is lost.");
    await pause(wait);
  }
}

async function ask(method, path, body) {
  const { status, text } = await answerTo(method, path, body);
  if (status < 300) return JSON.parse(text);
  if (status === 404) {
    keepSession(null);
    throw new Expired(EXPIRED);
  }
  const detail = (text.startsWith("{") && JSON.parse(text).detail) || `The server answered ${status}.`;
  // A field's path in the JSON means nothing to someone who has filled in a form.
  throw new Error(detail.replace(/^malformed action: (\w+\[\d+\][\w.]*: )?/, "This move cannot be played: "));
}
