// The ways in which data arrive: chosen or dropped files and folders, and pasted text.

import { byId } from "../dom.js";
import { openFiles } from "../state/files.js";
import { paste } from "../state/paste.js";
import { reporting } from "../state/store.js";

// What systems and spreadsheets leave in folders. The reader would pass over them too.
const isHidden = ({ path }) => /\/(\.|~\$)/.test(path);

const open = (uploads) => openFiles(uploads.filter((upload) => !isHidden(upload)));

const asUpload = (file) => ({ path: file.webkitRelativePath || file.name, file });

async function filesIn(entry) {
  const settled = (ask) => new Promise((resolve, reject) => ask(resolve, reject));
  const path = entry.fullPath.replace(/^\//, "");
  if (isHidden({ path })) return [];
  if (entry.isFile) return [{ path, file: await settled(entry.file.bind(entry)) }];
  const [reader, inside] = [entry.createReader(), []];
  // A folder is listed in batches.
  for (let batch; (batch = await settled(reader.readEntries.bind(reader))).length;) inside.push(...batch);
  return (await Promise.all(inside.map(filesIn))).flat();
}

const drop = reporting(async ({ items }) => {
  const files = [...items].filter(({ kind }) => kind === "file");
  const listed = files.map((item) =>
    item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : asUpload(item.getAsFile()),
  );
  await open((await Promise.all(listed)).flat());
});

export function listenForData() {
  for (const input of [byId("upload"), byId("upload-folder")]) {
    input.onchange = () => {
      if (input.files.length) open([...input.files].map(asUpload));
      input.value = "";
    };
  }
  byId("open").onclick = () => byId("upload").click();
  const hover = (isOver) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", isOver);
    if (event.type === "drop") drop(event.dataTransfer);
  };
  Object.assign(document, { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) });
  document.onpaste = (event) => {
    const text = event.clipboardData.getData("text");
    const [condition, place] = event.target.dataset.cell?.split(" ").map(Number) ?? [];
    const isForField = event.target.matches("input, textarea") && place === undefined;
    if (isForField || !/[\s,;]/.test(text.trim())) return;
    event.preventDefault();
    paste(text, { condition, place });
  };
}
