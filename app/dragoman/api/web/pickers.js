// The two language pickers, and whether they can be swapped.

import { byId } from "./dom.js";
import { AUTO, markLanguage } from "./languages.js";
import { storedPair } from "./storage.js";

const source = byId("source");
const target = byId("target");
const READERS_LANGUAGES = navigator.languages.flatMap((code) => [code, code.split("-")[0]]);

export class Pickers {
  #detected = null;
  #detectOption = new Option("", AUTO);

  constructor(served, onChange) {
    this.served = served;
    const { sources } = served;
    source.replaceChildren(this.#detectOption, ...this.#options(sources));
    source.disabled = target.disabled = false;

    const last = storedPair.read() ?? {};
    const usual = sources.length === 1 ? sources[0] : AUTO;
    this.#choose([AUTO, ...sources].includes(last.source) ? last.source : usual, [last.target]);

    for (const picker of [source, target]) {
      picker.addEventListener("change", () => {
        // Choosing the target as the source turns the pair around.
        this.#choose(source.value, [target.value, this.from]);
        storedPair.write(this.pair);
        onChange();
      });
    }
  }

  /** The language of the text, as chosen or detected; null until it is known. */
  get from() {
    return this.pair.source === AUTO ? this.#detected : this.pair.source;
  }

  /** Why the languages can't be swapped, or nothing if they can. */
  get swapObstacle() {
    const { served, from, pair } = this;
    if (!from) return "Swapping needs a known language. Choose one, or type something to detect.";
    if (from === pair.target) return `Both sides are in ${served.name(from)}.`;
    if (served.serves(pair.target, from)) return "";
    return `This server has no model from ${served.name(pair.target)} into ${served.name(from)}.`;
  }

  swap() {
    this.#choose(this.pair.target, [this.from]);
    storedPair.write(this.pair);
  }

  showDetected(code) {
    this.#detected = code;
    this.#detectOption.text = code ? `${this.served.name(code)} (detected)` : "Detect language";
    markLanguage(byId("text"), this.from);
    byId("swap").setAttribute("aria-disabled", Boolean(this.swapObstacle));
    byId("swap-note").textContent = this.swapObstacle;
  }

  #choose(from, wishes) {
    const targets = this.served.targets(from);
    const into = [...wishes, ...READERS_LANGUAGES, "en"].find((code) => targets.includes(code)) ?? targets[0];
    // New options would interrupt someone who is typing a language's name into the picker.
    if (from !== this.pair?.source) target.replaceChildren(...this.#options(targets));
    source.value = from;
    target.value = into;
    this.pair = { source: from, target: into };
    this.showDetected(from === AUTO ? this.#detected : null);
  }

  #options(codes) {
    return codes.map((code) => new Option(this.served.name(code), code));
  }
}
