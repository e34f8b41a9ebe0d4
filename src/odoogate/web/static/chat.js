// Streams a turn into the page. Without it the same forms work, a page at a time.
"use strict";

const items = document.getElementById("items");
const composer = document.getElementById("end");
const { question, file } = composer.elements;

function add(className, text) {
  const element = Object.assign(document.createElement("p"), { className, textContent: text });
  items.append(element);
  return element;
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}

async function follow(response) {
  let writing = null;
  for await (const event of lines(response)) {
    if (event.address) {
      history.replaceState(null, "", event.address);
    } else if (event.words) {
      writing ??= add("answer writing", "");
      writing.append(event.words); // as text: the model's words are never markup here
    } else {
      writing?.remove();
      writing = null;
      items.insertAdjacentHTML("beforeend", event.html); // rendered and escaped by the server
    }
    composer.scrollIntoView({ block: "end" });
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches(".turn")) return;
  event.preventDefault();
  if (document.body.ariaBusy === "true") return;
  const body = new FormData(form, event.submitter);
  document.body.ariaBusy = "true";
  try {
    const response = await fetch(location.pathname, { method: "POST", body, headers: { Accept: "application/x-ndjson" } });
    if (response.headers.get("Content-Type").includes("json")) {
      if (form === composer) composer.reset();
      await follow(response);
    } else if (!response.redirected) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      add("notice bad", (page.querySelector("[role=alert]") ?? page.body).textContent);
      return;
    }
    // Plans, and the list of conversations, are then as the server has them.
    const fresh = new DOMParser().parseFromString(await (await fetch(location.pathname)).text(), "text/html");
    for (const part of ["#items", "aside", "h1"]) {
      document.querySelector(part).replaceChildren(...fresh.querySelector(part).childNodes);
    }
    composer.elements.role?.closest("label").remove();
  } catch {
    add("notice bad", "The connection broke. The turn goes on: load the page again to see it.");
  } finally {
    document.body.ariaBusy = "false";
  }
});

question.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    composer.requestSubmit();
  }
});

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const all = new DataTransfer();
  for (const each of [...file.files, ...event.dataTransfer.files]) all.items.add(each);
  file.files = all.files;
  question.focus();
});
