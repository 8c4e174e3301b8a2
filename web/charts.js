// Draws a small line or bar chart of values by day, as SVG.

// Lengths are in the units of the viewBox.
const WIDTH = 420;
const HEIGHT = 150;
const LEFT_MARGIN = 40;
const TOP_MARGIN = 10;
const BOTTOM_MARGIN = 24;
// The room before the first day and after the last.
const SIDE_PADDING = 14;
const PLOT_WIDTH = WIDTH - LEFT_MARGIN - 2 * SIDE_PADDING;
const PLOT_HEIGHT = HEIGHT - TOP_MARGIN - BOTTOM_MARGIN;

const AXIS_LABEL_GAP = 6;
// Moving a text down by this much centres it on a line.
const HALF_TEXT_HEIGHT = 4;
const TARGET_LABEL_GAP = 5;
const BAR_WIDTH = 10;
const BAR_CORNER_RADIUS = 2;
const DOT_RADIUS = 3;

/**
 * Returns the chart. A point is `{day, value}`, where `day` is an ISO date or time.
 * The vertical axis goes from 0 to `maximum`. If there is a `target`, a line marks that value.
 */
export function chart(title, points, { asBars = false, maximum, target }) {
  const scale = scaleFor(points, maximum);
  const root = svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title });
  for (const value of [0, maximum / 2, maximum]) {
    root.append(...gridLine(value, scale));
  }
  if (target !== undefined) {
    root.append(...targetLine(target, scale));
  }
  root.append(...dayLabels(points, scale));
  if (asBars) {
    root.append(...points.map((point) => bar(point, scale)));
  } else {
    root.append(curve(points, scale));
    root.append(...points.map((point) => dot(point, scale)));
  }
  return root;
}

/** Returns the functions that turn a day into x and a value into y. */
function scaleFor(points, maximum) {
  const times = points.map((point) => Date.parse(point.day));
  const first = Math.min(...times);
  const last = Math.max(...times);
  return {
    x(day) {
      // A single day stands in the middle.
      const share = last > first ? (Date.parse(day) - first) / (last - first) : 0.5;
      return LEFT_MARGIN + SIDE_PADDING + share * PLOT_WIDTH;
    },
    y(value) {
      return TOP_MARGIN + (1 - value / maximum) * PLOT_HEIGHT;
    },
  };
}

function gridLine(value, scale) {
  const y = scale.y(value);
  const rounded = Number(value.toPrecision(2));
  return [horizontalLine(y, "grid"), label(LEFT_MARGIN - AXIS_LABEL_GAP, y + HALF_TEXT_HEIGHT, "end", rounded)];
}

function targetLine(value, scale) {
  const y = scale.y(value);
  return [horizontalLine(y, "rule"), label(WIDTH, y - TARGET_LABEL_GAP, "end", "target")];
}

/** Returns labels for the first and the last day. */
function dayLabels(points, scale) {
  const days = new Set([points[0].day, points.at(-1).day]);
  return [...days].map((day) => {
    const monthAndDay = datePart(day).slice("YYYY-".length);
    return label(scale.x(day), HEIGHT - AXIS_LABEL_GAP, "middle", monthAndDay);
  });
}

function curve(points, scale) {
  const corners = points.map((point) => `${scale.x(point.day)},${scale.y(point.value)}`);
  return svg("polyline", { points: corners.join(" ") });
}

function dot(point, scale) {
  return svg("circle", { cx: scale.x(point.day), cy: scale.y(point.value), r: DOT_RADIUS }, tooltip(point));
}

function bar(point, scale) {
  const x = scale.x(point.day) - BAR_WIDTH / 2;
  const y = scale.y(point.value);
  const height = scale.y(0) - y;
  return svg("rect", { x, y, width: BAR_WIDTH, height, rx: BAR_CORNER_RADIUS }, tooltip(point));
}

function tooltip(point) {
  return svg("title", {}, `${datePart(point.day)}: ${point.value}`);
}

function datePart(isoTime) {
  return isoTime.slice(0, "YYYY-MM-DD".length);
}

function horizontalLine(y, className) {
  return svg("line", { class: className, x1: LEFT_MARGIN, x2: WIDTH, y1: y, y2: y });
}

function label(x, y, anchor, text) {
  return svg("text", { x, y, "text-anchor": anchor }, text);
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}
