// What is served, and how a language is named and written.

const RIGHT_TO_LEFT = new Set(["Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"]);

export const AUTO = "auto";

export class ServedLanguages {
  #languages;

  /** `listed` is the answer of /languages. */
  constructor(listed) {
    // An alias comes after the language that it stands for, under the same name.
    const real = listed.filter((language) => language === listed.find(({ name }) => name === language.name));
    real.sort((one, other) => one.name.localeCompare(other.name, "en"));
    this.#languages = new Map(real.map((language) => [language.code, language]));
    this.sources = real.map(({ code }) => code).filter((code) => this.targets(code).length);
  }

  serves(source, target) {
    return source !== target && Boolean(this.#languages.get(source)?.targets.includes(target));
  }

  targets(source) {
    const sources = source === AUTO ? this.sources : [source];
    return [...this.#languages.keys()].filter((target) => sources.some((one) => this.serves(one, target)));
  }

  name(code) {
    return this.#languages.get(code)?.name ?? new Intl.DisplayNames("en", { type: "language" }).of(code);
  }
}

function scriptOf(code) {
  try {
    return new Intl.Locale(code).maximize().script;
  } catch {
    return undefined;
  }
}

export function markLanguage(node, code) {
  node.lang = code ?? "";
  // By its letters alone, Arabic that opens with "iPhone" would run left to right. Elsewhere the letters do decide,
  // since Hebrew may be pasted under a picker that says English.
  node.dir = code && RIGHT_TO_LEFT.has(scriptOf(code)) ? "rtl" : "auto";
}
