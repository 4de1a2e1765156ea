// Text enters the page only through `textContent`, so no name becomes markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

/**
 * @param {Element} parent
 * @param {string} className
 * @param {string} text
 * @param {() => void} act
 */
export function addButton(parent, className, text, act) {
  const button = add(parent, "button", className, text);
  button.onclick = act;
  return button;
}

/**
 * @param {Element} parent
 * @param {string} background
 */
export function addSwatch(parent, background) {
  const swatch = add(parent, "i", "swatch");
  swatch.style.background = background;
  parent.prepend(swatch);
  return swatch;
}
