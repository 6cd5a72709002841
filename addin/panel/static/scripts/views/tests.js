// The chain's test inputs, and how the tests with an expected result fare.

import { askApproval } from "../approval.js";
import { badge, button, emptyState, iconButton, notice, spacer } from "../kit/controls.js";
import { ask, labelled } from "../kit/dialogs.js";
import { fill, h } from "../kit/dom.js";
import { complain, tell } from "../kit/toast.js";
import { fold, sentence } from "../kit/words.js";
import { post } from "../server.js";
import { edit, inTurn, sketch, state, useTest } from "../store.js";

export function testsView(root) {
  let results = [];
  let shown = {};

  async function runTests() {
    let needs;
    const keep = (answer) => {
      results = answer.results;
      const passed = results.filter((result) => result.passed).length;
      tell(`${passed} of ${results.length} passed.`);
      draw();
    };
    await inTurn(() =>
      post("tests", sketch()).then(keep, (error) => (needs = error.needs) || complain(error)),
    );
    if (needs && (await askApproval(needs))) runTests();
  }

  function draw() {
    const { tests } = state.chain;
    const toolbar = h(
      "div.toolbar",
      {},
      button("Add test input", () => editTest(), { symbol: "add" }),
      spacer(),
      button("Run tests", runTests, { symbol: "run", disabled: !tests.some((test) => test.expected) }),
    );
    const cards = tests.map((test) =>
      card(
        test,
        results.find(({ name }) => name === test.name),
      ),
    );
    const words =
      "A test input is a few rows that stand in for real data, so that you can try the chain safely.";
    const body = tests.length ? [realData(), cards] : emptyState("No test inputs yet", words);
    fill(root, toolbar, h("div.scroll.grow.cards", { "data-key": "tests" }, body));
  }

  return () => {
    const { chain, test, revision } = state;
    if (revision !== shown.revision) results = [];
    if (chain !== shown.chain || test !== shown.test) draw();
    shown = { chain, test, revision };
  };
}

function choice(name, label) {
  const properties = { type: "radio", name: "test", checked: state.test === name, "data-key": `use ${name}` };
  return h(
    "label.choice",
    {},
    h("input", { ...properties, onchange: () => useTest(name) }),
    h("strong", {}, label),
  );
}

const realData = () =>
  h("section.test", {}, h("div.heading", {}, choice(null, "No test input"), h("span.help", {}, "Real data")));

function card(test, result) {
  const { name, description, input } = test;
  return h(
    "section.test",
    { "aria-label": name },
    h(
      "div.heading",
      {},
      choice(name, name),
      result && badge(result.passed ? "ok" : "failed", result.passed ? "passed" : "failed"),
      iconButton("edit", "Edit", () => editTest(test), { "data-key": `edit ${name}` }),
      iconButton("remove", "Delete", () => edit({ type: "DeleteTest", test: name }), {
        "data-key": `delete ${name}`,
      }),
    ),
    description && h("p.help", {}, description),
    input && h("code.excerpt", {}, input),
    result?.differences.map((difference) => notice("error", difference)),
  );
}

function jsonField(label, name, value, help, placeholder) {
  const fault = h("span.fault.error", { role: "alert" });
  const area = h("textarea.code", { name, value, placeholder, spellcheck: false, rows: 4, oninput: check });
  async function check() {
    const text = area.value;
    const message = await post("json", { text }).then(
      () => "",
      (error) => sentence(error.message),
    );
    if (text !== area.value) return;
    fault.textContent = message;
    area.ariaInvalid = Boolean(message);
  }
  check();
  const field = labelled(label, area, help);
  area.after(fault);
  return field;
}

function editTest(test = {}) {
  const taken = (name) =>
    state.chain.tests.some((other) => other.name !== test.name && fold(other.name) === fold(name));
  const name = h("input", { name: "name", value: test.name, required: true, autocomplete: "off" });
  name.oninput = () => name.setCustomValidity(taken(name.value) ? "Another test input has this name." : "");
  const content = [
    labelled("Name", name),
    labelled(
      "Description",
      h("input", { name: "description", value: test.description, autocomplete: "off" }),
    ),
    jsonField(
      "Input",
      "input",
      test.input,
      "JSON rows, or the name of a range.",
      '[{"SKU": "A1", "Qty": 2}]',
    ),
    jsonField("Expected", "expected", test.expected, "Optional: the rows that the chain should give."),
    labelled(
      "Parameters",
      h("input", { name: "parameters", value: test.parameters, placeholder: "Name=Value; Name=Value" }),
    ),
  ];
  function submit(values) {
    const changed = Object.entries(values).filter(([key, value]) => value !== (test[key] ?? ""));
    return (
      !changed.length ||
      edit({ type: "SetTest", test: test.name ?? values.name, ...Object.fromEntries(changed) })
    );
  }
  ask(test.name ? "Edit test input" : "New test input", content, { confirm: "Save", submit });
}
