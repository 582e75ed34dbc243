// Requests to the local server, which reads files and fits models with the library.

import { state } from "./store.js";

export class NoAnswer extends Error {
  constructor() {
    const { restart } = state.catalogue?.server ?? {};
    super(
      restart
        ? `The server did not answer. Leave this page open, and start it again with: ${restart}`
        : "The site did not answer. Check your connection, and try again.",
    );
  }
}

const unanswered = () => Promise.reject(new NoAnswer());

export const request = (path, options) => fetch(path, options).catch(unanswered);

function accepted(answer) {
  if (answer.error) throw new Error(answer.error);
  return answer;
}

async function answerIn(response) {
  if (response.headers.get("content-type") !== "application/json") {
    throw new Error(`The server could not do that: ${await response.text()}`);
  }
  return accepted(await response.json());
}

export const post = async (path, body, signal) =>
  answerIn(await request(path, { method: "POST", body, signal }));

/** For long work: passes each advance to `follow`, and returns the result. */
export async function postAndFollow(path, body, signal, follow) {
  const response = await request(path, { method: "POST", body, signal });
  if (!response.ok) return answerIn(response);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await reader.read().catch(unanswered);
    if (done) throw new NoAnswer();
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      const event = accepted(JSON.parse(line));
      if (!event.phase) return event;
      follow(event);
    }
  }
}

/** A request about data. The server keeps no upload, so each request carries them. */
export function withData(uploads, { name: _, ...study }, more) {
  const { page, options } = state.model;
  const form = new FormData();
  form.append("request", JSON.stringify({ model: page.id, options, study, ...more }));
  uploads.forEach(({ path, file }) => form.append("files", file, path));
  return form;
}
