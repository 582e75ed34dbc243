// A panel as an SVG file that needs no style sheet.

import { saveAs } from "../dom.js";

const STYLES = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "stroke-opacity",
  "opacity",
  "paint-order",
];
const TEXT_STYLES = ["font-family", "font-size", "font-weight", "font-style", "text-anchor"];
const INTERACTIVE = ["class", "tabindex", "role"];

function standalone(svg) {
  const copy = svg.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  svg.querySelectorAll("*").forEach((original, index) => {
    const style = getComputedStyle(original);
    for (const name of INTERACTIVE) copies[index].removeAttribute(name);
    if (original.childElementCount) return;
    for (const name of original.tagName === "text" ? [...STYLES, ...TEXT_STYLES] : STYLES) {
      // A pattern's address is already an attribute, in the short form that other programs understand.
      if (!original.hasAttribute(name)) copies[index].setAttribute(name, style.getPropertyValue(name));
    }
  });
  const { width, height } = svg.viewBox.baseVal;
  const ground = document.createElementNS(svg.namespaceURI, "rect");
  ground.setAttribute("fill", getComputedStyle(svg.closest(".card")).backgroundColor);
  for (const element of [copy, ground]) {
    element.setAttribute("width", width);
    element.setAttribute("height", height);
  }
  copy.prepend(ground);
  return new XMLSerializer().serializeToString(copy);
}

export const download = (svg, name) =>
  saveAs(new Blob([standalone(svg)], { type: "image/svg+xml" }), `${name}.svg`);
