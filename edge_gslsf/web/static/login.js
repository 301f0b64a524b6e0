// The login form.

const form = document.forms[0];
const problem = form.querySelector("[role=alert]");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const answer = await fetch("/login", { method: "POST", body: form.password.value }).catch(() => null);
  if (answer?.ok) return location.reload();
  problem.textContent = answer ? await answer.text() : "The server does not answer.";
  problem.hidden = false;
  form.password.select();
});
