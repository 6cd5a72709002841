// What to suggest in each kind of setting, and which function the caret is in.

import { fold } from "../kit/words.js";
import { post } from "../server.js";
import { sketch, state, steps } from "../store.js";

const OUTCOMES = { success: "ok or empty", ok: "gave rows", empty: "gave no rows", failed: "failed" };

const protect = (name) => (/^#|[,.]/.test(name) ? `[${name}]` : name);
const columnsOf = (at) => steps()[at]?.columns ?? [];
const parameters = () => state.book.parameters.map((name) => ({ label: name, hint: "parameter" }));

export const linkTo = (step, exit) => [step.name, exit].filter(Boolean).map(protect).join(".");

function links(at) {
  const exits = (step) => [
    !step.routes && { label: linkTo(step), hint: step.named ? step.action : "" },
    ...step.exits.map((exit) => ({
      label: linkTo(step, exit),
      hint: exit === "error" ? "bad rows" : "side exit",
    })),
  ];
  const above = steps().slice(0, at).reverse();
  return [...above.flatMap(exits).filter(Boolean), { label: "Input", hint: "the caller's rows" }];
}

/** The columns of the step's second inputs, which only a preview of those can tell. */
function otherColumns(at) {
  const second = state.chain.links.filter((link) => link.target === at && link.setting && link.source >= 0);
  const columns = ({ source, exit }) =>
    post("preview", { ...sketch(), step: source, exit }).then(
      ({ table }) =>
        table.columns.map(({ name }) => ({ label: protect(name), hint: `in ${steps()[source].name}` })),
      () => [],
    );
  return Promise.all(second.map(columns)).then((lists) => lists.flat());
}

const whole = (options) => (before) => ({ typed: before, options: options() });

/** Asking for the list after a finished entry starts the next one. */
const entries =
  (options, separators = /[^,]*$/) =>
  async (before, asked) => {
    const typed = before.match(separators)[0].trimStart();
    const all = await options();
    const finished = asked && all.some(({ label }) => fold(label) === fold(typed));
    const used = before
      .split(",")
      .slice(0, finished ? undefined : -1)
      .map(fold);
    const unused = all.filter(({ label }) => !used.includes(fold(label)));
    return finished ? { options: unused, lead: ", " } : (typed || asked) && { typed, options: unused };
  };

const withoutText = (formula) => formula.replace(/"[^"]*"|\[[^\]]*\]/g, "_");

function formula(at, before, asked) {
  const columns = columnsOf(at).map(({ name, type }) => ({ label: `[${name}]`, hint: type }));
  const bare = withoutText(before);
  const column = bare.match(/\[[^\]]*$/);
  if (column) return { typed: column[0], options: columns };
  const typed = bare.match(/(?<![\w.])[A-Za-z][\w.]*$/)?.[0] ?? "";
  if (bare.includes('"') || !(typed || asked)) return undefined;
  const functions = state.catalogue.functions.map(({ name, help }) => ({
    label: name,
    insert: `${name}(`,
    hint: help,
  }));
  return { typed, options: [...columns, ...parameters(), ...functions] };
}

function placeholder(at, before, asked) {
  const typed = before.match(/\$\{[^}]*$/)?.[0] ?? "";
  const names = [...columnsOf(at).map(({ name, type }) => ({ label: name, hint: type })), ...parameters()];
  const options = names.map((option) => ({
    ...option,
    insert: `\${${/[:.{}]/.test(option.label) ? `[${option.label}]` : option.label}}`,
  }));
  return (typed || asked) && { typed, options };
}

function conditions(at) {
  const outcomes = (step) =>
    Object.entries(OUTCOMES).map(([outcome, hint]) => ({ label: linkTo(step, outcome), hint }));
  const general = [
    { label: "failed", hint: "any step above failed" },
    { label: "always", hint: "whatever happened" },
  ];
  return [...general, ...steps().slice(0, at).reverse().flatMap(outcomes)];
}

/** The completer for a kind of setting of the step `at`, if that kind has one. */
export function completer(kind, at, choices = []) {
  const columns = (spell) => () =>
    columnsOf(at).map(({ name, type }) => ({ label: spell(name), hint: type }));
  const text = (before, asked) => placeholder(at, before, asked);
  let others;
  return {
    column: whole(columns((name) => name)),
    columns: entries(columns(protect)),
    list: entries(async () => [...columns(protect)(), ...(await (others ??= otherColumns(at)))], /[^,=]*$/),
    link: whole(() => links(at)),
    links: entries(() => links(at)),
    when: (before) => ({ typed: before.split(/ (?:and|or) /i).at(-1), options: conditions(at) }),
    chain: whole(() =>
      state.book.chains.filter((name) => name !== state.chain.name).map((label) => ({ label })),
    ),
    choice: whole(() => choices.map((label) => ({ label }))),
    formula: (before, asked) => formula(at, before, asked),
    text,
    template: text,
    path: text,
  }[kind];
}

/** The innermost function whose bracket is open at the end of this text. */
export function functionAround(before) {
  const open = [];
  for (const [mark, name] of withoutText(before).matchAll(/([\w.]*)\s*\(|\)/g)) {
    if (mark === ")") open.pop();
    else open.push(name.toUpperCase());
  }
  return state.catalogue.functions.find(({ name }) => name === open.findLast(Boolean));
}
