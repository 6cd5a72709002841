// Calls to the resident process.

const address = new URLSearchParams(location.search);

// The cells may have changed whenever the user comes back to the page.
let visit = crypto.randomUUID();
addEventListener("focus", () => (visit = crypto.randomUUID()));

export async function post(route, body = {}) {
  const url = new URL(route, new URL("api/", location.href));
  url.searchParams.set("book", address.get("book"));
  url.searchParams.set("visit", visit);
  const headers = { "Content-Type": "application/json", "X-Chainsheet-Token": address.get("token") };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("Chainsheet has stopped. Open the panel again, from the ribbon or the command line.");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), answer);
  return answer;
}
