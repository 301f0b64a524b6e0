// Asking before an action, and saying how it went.

import { button, h } from "reports/dom.js";

const toast = document.getElementById("toast");
let fading = null;

function tell(text) {
  toast.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (toast.textContent = ""), 6_000);
}

/** `act(form)` returns the server's answer. If it fails, the dialog stays open with the reason, so nothing typed is lost. */
export function ask({ title, text, field, confirm, act }) {
  const problem = h("p.note.bad", { role: "alert", hidden: true });
  const submit = h("button.primary", {}, confirm);
  const buttons = h(
    "div.tools",
    {},
    button("Cancel", () => dialog.close()),
    submit,
  );
  const form = h("form", { onsubmit }, h("h2", {}, title), text && h("p", {}, text), field, problem, buttons);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);

  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      tell((await act(form)).done);
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
      problem.hidden = false;
    }
    submit.disabled = false;
  }

  document.body.appendChild(dialog).showModal();
}
