const field = /** @type {HTMLInputElement} */ (document.querySelector("#token"));
const problem = /** @type {HTMLElement} */ (document.querySelector("[role=alert]"));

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
    else problem.textContent = (await response.json()).refused.message;
  } catch {
    problem.textContent = "The server cannot be reached.";
  }
  field.select();
});
