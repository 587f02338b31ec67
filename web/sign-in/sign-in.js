import { language } from "../text/text.js";
import { words } from "./words.js";

const field = /** @type {HTMLInputElement} */ (document.querySelector("#token"));
const problem = /** @type {HTMLElement} */ (document.querySelector("[role=alert]"));

document.documentElement.lang = language;
document.title = words.title;
for (const [name, text] of Object.entries(words)) document.querySelector(`[data-words=${name}]`)?.replaceChildren(text);
document.querySelector("main")?.removeAttribute("hidden");

field.focus();
field.form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const response = await fetch("/sign-in", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ token: field.value }),
    });
    // Reloading keeps the link to the run that the person came for.
    if (response.ok) location.reload();
    else problem.textContent = response.status === 401 ? words.wrongToken : (await response.json()).refused.message;
  } catch {
    problem.textContent = words.unreachable;
  }
  field.select();
});
