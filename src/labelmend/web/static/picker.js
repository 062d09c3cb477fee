// The searchable list of classes.

import { $, element } from "./view.js";

const MOST_OPTIONS = 200;

const folded = (name) => name.normalize("NFKC").toLowerCase().replace(/[\s_]+/g, " ").trim();

/** The classes that hold every word of the query, the closest first, and then the query itself as a new class. */
function matches(classes, query) {
  const wanted = folded(query);
  const distance = (name) => (folded(name) === wanted ? (name === query ? 0 : 1) : folded(name).startsWith(wanted) ? 2 : 3);
  const found = classes
    .filter((name) => wanted.split(" ").every((word) => folded(name).includes(word)))
    .sort((a, b) => distance(a) - distance(b));
  const options = found.slice(0, MOST_OPTIONS).map((name) => ({ name }));
  return wanted && !found.some((name) => folded(name) === wanted) ? [...options, { name: query, fresh: true }] : options;
}

/** Open the list, and call `choose` with a class's name unless the user goes back. */
export function pickClass(classes, choose) {
  const [dialog, search, list] = [$("#picker"), $("#search"), $("#options")];
  let options, at;

  function finish(option) {
    dialog.close();
    choose(option.name);
  }

  function select(place) {
    at = place;
    [...list.children].forEach((item, index) => (item.ariaSelected = index === at));
    list.children[at]?.scrollIntoView({ block: "nearest" });
  }

  search.oninput = () => {
    options = matches(classes, search.value.trim());
    const items = options.map((option) => element("li", "", option.fresh && element("small", "", "New class "), option.name));
    items.forEach((item, index) => Object.assign(item, { role: "option", onclick: () => finish(options[index]) }));
    list.replaceChildren(...items);
    select(options[0]?.fresh ? -1 : 0); // so that a slip and Enter make no class
  };
  search.onkeydown = (event) => {
    if (event.isComposing) return; // Enter and the arrows belong to the input method
    if (event.key === "ArrowDown") select(Math.min(at + 1, options.length - 1));
    else if (event.key === "ArrowUp") select(Math.max(at - 1, 0));
    else if (event.key === "Enter") options[at] ? finish(options[at]) : select(0);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  search.value = "";
  dialog.showModal();
  search.oninput();
}
