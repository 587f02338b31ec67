import { en } from "./en.js";
import { zh } from "./zh.js";

const preferred = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag)) ?? "en";

/** For the page and its dates. English keeps its region, so that a date reads as the reader writes it. */
export const language = /^zh/i.test(preferred) ? "zh-CN" : (/^en(-[a-z]{2})?\b/i.exec(preferred)?.[0] ?? "en");
export const t = language === "zh-CN" ? zh : en;
