// Builds elements. Text is only ever added as text, never parsed as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} tag A tag, and any classes after dots.
 * @param {Child[]} children
 */
export function el(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  return fill(element, children);
}

/**
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
  return element;
}

/**
 * @param {string} tag
 * @param {Child[]} cells
 */
export function tableRow(tag, ...cells) {
  return el(tag, ...cells.map((cell) => el("td", cell)));
}

/** @param {string[]} titles */
export function tableHead(...titles) {
  return el("thead", el("tr", ...titles.map((title) => el("th", title))));
}

/**
 * Returns a command line with a button that copies it.
 * @param {string} command
 */
export function commandBox(command) {
  // A line breaks between words, and not at the dashes of a flag.
  const code = el("code", ...command.split(/( )/).map((word) => (word.trim() ? el("span", word) : word)));
  const button = el("button", "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(code); // the browser keeps its clipboard from this page
    }
  };
  return el("div.command", code, button);
}
