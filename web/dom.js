// Builds elements. A string among the children is always text, so nothing that a note holds becomes markup.
// The HTML export includes this file: see graph.js.

/**
 * Builds an element from a tag with its classes, then optional properties, then children as `fill` takes them.
 * For example: h("a.quiet", { href: "/graph" }, "Show all").
 */
export function h(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const hasProperties = children[0]?.constructor === Object;
  if (hasProperties) {
    const properties = children.shift();
    setProperties(element, properties);
  }
  if (children.length > 0) fill(element, ...children);
  return element;
}

function setProperties(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    // Names such as aria-label are no properties, and the property `list` is read-only.
    const isAttribute = name.includes("-") || name === "list";
    if (isAttribute) {
      element.setAttribute(name, value);
    } else {
      element[name] = value;
    }
  }
}

/**
 * Replaces the element's children, and returns the element. Arrays are flattened and falsy children are left out,
 * so `condition && h(...)` is a child that appears only if the condition holds.
 */
export function fill(element, ...children) {
  const present = children.flat(Infinity).filter(Boolean);
  element.replaceChildren(...present);
  return element;
}

/** Returns "1 note" or "1,200 notes". */
export function counted(number, noun) {
  const ending = number === 1 ? "" : "s";
  return `${number.toLocaleString("en")} ${noun}${ending}`;
}

/** Builds a select element. An option is `[value, text]`, or a string that serves as both. */
export function dropdown(label, options, onchange, selectedValue = "") {
  const optionElements = options.map((option) => {
    const [value, text] = Array.isArray(option) ? option : [option, option];
    return h("option", { value, selected: value === selectedValue }, text);
  });
  return h("select", { "aria-label": label, onchange }, optionElements);
}
