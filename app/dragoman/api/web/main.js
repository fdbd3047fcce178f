// Joins the page's parts.

import * as api from "./api.js";
import { copyTranslation } from "./clipboard.js";
import { byId } from "./dom.js";
import { watchFiles } from "./drop.js";
import { showFile, translateFile } from "./file.js";
import { focusResult } from "./focus.js";
import { checkKeptKey, watchKey } from "./key.js";
import { ServedLanguages } from "./languages.js";
import { say } from "./notices.js";
import { Pickers } from "./pickers.js";
import { watchShortcuts } from "./shortcuts.js";
import { clearText, isTranslated, translateText } from "./text.js";
import { currentTranslation } from "./translation.js";
import { charactersInWords, countCharacters } from "./words.js";
import { persist, start } from "./work.js";

const TYPING_PAUSE = 200; // milliseconds
// Half-composed text is not worth translating, but Android's keyboards leave every last word that way.
const COMPOSING_PAUSE = 1500;
const LONG_TEXT = 280; // characters, past which the type is smaller
const START_UP_TROUBLES = {
  0: "The server can't be reached. Trying again…",
  503: "The models are loading. You can start typing.",
};

const text = byId("text");
let pickers = null; // until the languages have come
let file = null;

/** Brings the result up to date with the text or the file. */
function refresh(delay = 0) {
  showFile(file);
  const length = countCharacters(text.value);
  byId("spread").classList.toggle("long", length > LONG_TEXT);
  byId("count").textContent = length ? charactersInWords(length) : "";
  byId("clear").hidden = !file && !length;
  if (!pickers) return;
  start("Translating…", (signal) =>
    file ? translateFile(file, pickers.pair, signal) : translateText(text.value, pickers, delay, signal),
  );
}

/** As `refresh`, when what is shown would mislead in the meantime. */
function restart() {
  clearText();
  refresh();
}

async function loadLanguages(signal) {
  pickers = new Pickers(new ServedLanguages(await persist(api.languages, signal, START_UP_TROUBLES)), restart);
  watchKey(() => pickers.pair, () => {
    if (file) focusResult();
    else text.focus();
    refresh();
  });
  checkKeptKey(pickers.pair);
  refresh();
}

const connect = () => start("Connecting…", loadLanguages);

function translateNow() {
  if (pickers) refresh();
  else connect();
}

function swap() {
  if (!pickers) return;
  if (pickers.swapObstacle) return say(pickers.swapObstacle);
  if (currentTranslation()) text.value = currentTranslation();
  pickers.swap();
  restart();
}

function copy() {
  if (!file && text.value.trim()) copyTranslation();
}

function takeFiles(files) {
  if (files.length > 1) return say("Drop one file at a time.");
  [file] = files;
  pickers?.showDetected(null);
  restart();
}

function clear() {
  if (file) {
    file = null;
    restart();
    text.focus();
  } else {
    text.focus();
    text.select();
    document.execCommand("delete"); // unlike setting the value, this can be undone
  }
}

function onEdit({ isComposing }) {
  // A tap on Copy ends a composition without changing the text, and must find the translation still there.
  if (!isTranslated(text.value)) refresh(isComposing ? COMPOSING_PAUSE : TYPING_PAUSE);
}

/** The panes scroll separately, so the translation is brought to about the same place as the text. */
function followScroll() {
  const range = (pane) => pane.scrollHeight - pane.clientHeight;
  if (range(text)) byId("result").scrollTop = (text.scrollTop / range(text)) * range(byId("result"));
}

text.addEventListener("input", onEdit);
text.addEventListener("compositionend", onEdit);
text.addEventListener("scroll", followScroll);
for (const [id, action] of Object.entries({ swap, copy, clear, retry: translateNow })) {
  byId(id).addEventListener("click", action);
}
watchFiles(takeFiles);
watchShortcuts({ translate: translateNow, copy, swap });
connect();
