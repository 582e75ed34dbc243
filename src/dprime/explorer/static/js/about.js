// The explanation below the panels: a page's lesson if it has one, and the model's own record.

import { byId, h, patch } from "./dom.js";
import { rememberLast } from "./math/arrays.js";
import { request } from "./state/server.js";
import { reporting, state } from "./state/store.js";

const showLesson = rememberLast(
  reporting(async (file) => {
    byId("lesson").replaceChildren();
    if (!file) return;
    const html = await (await request(`lessons/${file}`)).text();
    const { body } = new DOMParser().parseFromString(html, "text/html");
    if (state.model.page.lesson === file) byId("lesson").replaceChildren(...body.childNodes);
  }),
);

export const showAbout = rememberLast(({ page, parameters }) => {
  document.title = `${page.title} · dprime explorer`;
  showLesson(page.lesson);
  patch(byId("about-title"), [page.title]);
  const described = parameters.filter(({ meaning }) => meaning);
  patch(byId("record"), [
    !page.lesson && page.summary && h("p", null, page.summary),
    described.length > 0 && h("h3", null, "Parameters"),
    described.length > 0 &&
      h(
        "dl",
        { class: "parameters" },
        described.map(({ name, meaning }) => [h("dt", null, h("code", null, name)), h("dd", null, meaning)]),
      ),
    page.citation && h("p", { class: "hint" }, page.citation),
  ]);
});
