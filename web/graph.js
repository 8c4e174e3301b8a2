// Draws the graph of notes on a canvas, with its filters and zoom buttons.
//
// The HTML export (cm_core/formats/exports/graph_page.py) joins dom.js, layout.js and this file into one script, and
// drops the lines that start with `import`. So these three import only each other, each import stays on one line,
// and no two of them declare the same top-level name.

import { counted, dropdown, fill, h } from "./dom.js";
import { Layout, countByTopic } from "./layout.js";

const TOPIC_HUES = [165, 215, 25, 290, 50, 345, 110, 190, 255, 5, 80, 315];
const NO_TOPIC_COLOUR = "#989c9a";
// A link between similar notes pulls less, and is fainter, than a stated relation, whose strength is 1.
const SIMILAR_LINK_STRENGTH = 0.4;

const MAX_LISTED_MATCHES = 8;
const MAX_LISTED_TITLE_LENGTH = 40;

const MIN_SCALE = 0.03;
const MAX_SCALE = 8;
const BUTTON_ZOOM_FACTOR = 1.4;
// A wheel reports its movement in pixels or in lines.
const WHEEL_ZOOM_PER_PIXEL = 0.002;
const WHEEL_ZOOM_PER_LINE = 0.05;
// A graph that is fitted to the canvas fills these shares of it, but a small one is not enlarged beyond MAX_FIT_SCALE.
const FIT_WIDTH_SHARE = 0.8;
const FIT_HEIGHT_SHARE = 0.84;
const MAX_FIT_SCALE = 2.2;

// Distances and sizes from here on are in CSS pixels.
// A pointer that is this near to a node's edge points at the node.
const POINTING_TOLERANCE = 9;
// A pointer that travels this far while it is down has dragged, not clicked.
const DRAG_DISTANCE = 6;
// While a node is dragged, the layout stays this warm, so that its neighbours follow.
const DRAG_HEAT = 0.1;
const LAYOUT_MS_PER_FRAME = 6;

// A node's radius grows with the square root of the number of its neighbours.
const BASE_RADIUS = 4;
const RADIUS_GROWTH = 1.3;
const MAX_EXTRA_RADIUS = 12;
const MIN_RADIUS = 2;
const NODE_OUTLINE_WIDTH = 1.5;

const LINK_OPACITY = 0.26;
const HOVERED_LINK_OPACITY = 0.7;
const DIMMED_LINK_OPACITY = 0.04;
const DIMMED_NODE_OPACITY = 0.12;

const MAX_LABELS = 45;
const MAX_LABEL_LENGTH = 30;
// A longer title is cut to this many characters.
const CUT_LABEL_LENGTH = 28;
const LABEL_FONT_SIZE = 12;
// A label's width is estimated from this average.
const LABEL_CHARACTER_WIDTH = 6.8;
const LABEL_HEIGHT = 20;
// From the lower edge of a node to the baseline of its label.
const LABEL_OFFSET = 13;
const LABEL_OUTLINE_WIDTH = 3;

/** Returns the graph with its controls. `picture` is a reply of /api/graph. `openNote` gets a clicked note's id. */
export function graphView(picture, openNote) {
  const nodes = picture.nodes.map((note) => ({ ...note, degree: 0, neighbours: new Set(), matches: true }));
  const nodesById = new Map(nodes.map((node) => [node.id, node]));
  const links = picture.edges.map((edge) => linkFor(edge, nodesById));
  recordNeighbours(links);
  const topics = topicsBySize(nodes);
  colourByTopic(nodes, topics);

  const drawing = new Drawing(nodes, links, openNote, nodesById.get(picture.centre));
  const titleField = titleFilter(applyFilters);
  const typeField = typeFilter(nodes, applyFilters);
  const topicField = topicFilter(topics, nodesById, applyFilters);
  const matchList = h("div.found");

  function applyFilters() {
    const filters = { title: titleField.value, type: typeField.value, topic: topicField.value };
    for (const node of nodes) {
      node.matches = passesFilters(node, filters);
    }
    const matching = nodes.filter((node) => node.matches);
    const isFiltered = filters.title || filters.type || filters.topic;
    fill(matchList, h("span.quiet", counted(matching.length, "note")), isFiltered && noteButtons(matching, openNote));
    drawing.requestFrame();
  }

  applyFilters();
  return h(
    "div.graph",
    h("div.row", titleField, typeField, topicField),
    h("div.stage", drawing.canvas, matchList, zoomButtons(drawing)),
  );
}

function linkFor(edge, nodesById) {
  return {
    source: nodesById.get(edge.from),
    target: nodesById.get(edge.to),
    relation: edge.relation,
    strength: edge.relation === "similar" ? SIMILAR_LINK_STRENGTH : 1,
  };
}

function recordNeighbours(links) {
  for (const { source, target } of links) {
    source.neighbours.add(target);
    target.neighbours.add(source);
    source.degree = source.neighbours.size;
    target.degree = target.neighbours.size;
  }
}

/** Returns the topics, the largest first. A topic is the id of the note that stands for a community. */
function topicsBySize(nodes) {
  const sizes = countByTopic(nodes);
  const topics = [...sizes.keys()].filter(Boolean);
  return topics.sort((first, second) => sizes.get(second) - sizes.get(first));
}

function colourByTopic(nodes, topics) {
  const colours = new Map(topics.map((topic, rank) => [topic, topicColour(rank)]));
  for (const node of nodes) {
    node.colour = colours.get(node.topic) ?? NO_TOPIC_COLOUR;
  }
}

/** Returns the colour of the topic with this rank. Once every hue is used, the hues repeat in a lighter shade. */
function topicColour(rank) {
  const hue = TOPIC_HUES[rank % TOPIC_HUES.length];
  const lightness = rank < TOPIC_HUES.length ? "50%" : "64%";
  return `hsl(${hue} 52% ${lightness})`;
}

function titleFilter(oninput) {
  return h("input", { type: "search", placeholder: "Filter by title", "aria-label": "Filter by title", oninput });
}

function typeFilter(nodes, onchange) {
  const types = nodes.map((node) => node.type).sort();
  return dropdown("Type", [["", "Any type"], ...new Set(types)], onchange);
}

function topicFilter(topics, nodesById, onchange) {
  const options = [["", "Any community"]];
  for (const topic of topics) {
    const node = nodesById.get(topic);
    if (node) options.push([topic, listedTitle(node)]);
  }
  return dropdown("Community", options, onchange);
}

function passesFilters(node, filters) {
  if (filters.type && node.type !== filters.type) return false;
  if (filters.topic && node.topic !== filters.topic) return false;
  return node.title.toLowerCase().includes(filters.title.toLowerCase());
}

/** Returns buttons for the first few nodes, since the keyboard and screen readers cannot reach into a canvas. */
function noteButtons(nodes, openNote) {
  const listed = nodes.slice(0, MAX_LISTED_MATCHES);
  return listed.map((node) => h("button", { onclick: () => openNote(node.id) }, listedTitle(node)));
}

function listedTitle(node) {
  return node.title.slice(0, MAX_LISTED_TITLE_LENGTH);
}

function zoomButtons(drawing) {
  const button = (label, text, onclick) => h("button", { "aria-label": label, title: label, onclick }, text);
  return h(
    "div.zoom",
    button("Zoom in", "+", () => drawing.zoom(BUTTON_ZOOM_FACTOR)),
    button("Zoom out", "−", () => drawing.zoom(1 / BUTTON_ZOOM_FACTOR)),
    button("Show all", "Fit", () => drawing.showAll()),
  );
}

/**
 * The canvas, which the user can pan and zoom, and on which nodes can be dragged and clicked.
 * A node's `x` and `y` are in the layout's units. A "point" is in CSS pixels from the middle of the canvas.
 */
class Drawing {
  constructor(nodes, links, openNote, centreNode) {
    this.nodes = nodes;
    this.links = links;
    this.openNote = openNote;
    this.layout = new Layout(nodes, links);
    this.nodesByImportance = sortedByImportance(nodes, centreNode);

    // The point at which the layout's origin is drawn.
    this.origin = { x: 0, y: 0 };
    this.scale = 1;
    // The view follows the whole graph, until the user pans, drags or zooms.
    this.fitsAutomatically = true;
    // The last point of each pointer that is down, by the pointer's id.
    this.pointers = new Map();
    // The node that the last press was on, if any, and the distance that was travelled since.
    this.press = { node: null, distance: 0 };
    // The node under the pointer, or null. It is undefined until the pointer first moves over the canvas.
    this.hovered = undefined;
    this.requestedFrame = null;

    this.canvas = h("canvas", { role: "img", "aria-label": "The graph. Filter it to list its notes." });
    this.listen();
  }

  listen() {
    this.canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.canvas.onpointerdown = (event) => this.onPointerDown(event);
    this.canvas.onpointermove = (event) => this.onPointerMove(event);
    this.canvas.onpointerup = (event) => this.onPointerEnd(event);
    this.canvas.onpointercancel = (event) => this.onPointerEnd(event);
    new ResizeObserver(() => this.requestFrame()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.requestFrame();
  }

  pointOfEvent(event) {
    return { x: event.offsetX - this.canvas.clientWidth / 2, y: event.offsetY - this.canvas.clientHeight / 2 };
  }

  pointOfNode(node) {
    return { x: node.x * this.scale + this.origin.x, y: node.y * this.scale + this.origin.y };
  }

  radiusOf(node) {
    const extra = Math.min(Math.sqrt(node.degree) * RADIUS_GROWTH, MAX_EXTRA_RADIUS);
    const radius = (BASE_RADIUS + extra) * Math.sqrt(this.scale);
    return Math.max(radius, MIN_RADIUS);
  }

  /** Returns the nearest node that passes the filters, or null if there is none at this point. */
  nodeAt(point) {
    let nearest = null;
    let smallestGap = POINTING_TOLERANCE;
    for (const node of this.nodes) {
      const gap = distanceBetween(this.pointOfNode(node), point) - this.radiusOf(node);
      if (node.matches && gap < smallestGap) {
        nearest = node;
        smallestGap = gap;
      }
    }
    return nearest;
  }

  onWheel(event) {
    event.preventDefault();
    const isInPixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL;
    const speed = isInPixels ? WHEEL_ZOOM_PER_PIXEL : WHEEL_ZOOM_PER_LINE;
    this.zoom(Math.exp(-event.deltaY * speed), this.pointOfEvent(event));
  }

  onPointerDown(event) {
    this.canvas.setPointerCapture(event.pointerId);
    const point = this.pointOfEvent(event);
    this.pointers.set(event.pointerId, point);
    this.press = { node: this.nodeAt(point), distance: 0 };
  }

  onPointerMove(event) {
    const point = this.pointOfEvent(event);
    if (this.pointers.has(event.pointerId)) {
      this.drag(event.pointerId, point);
    } else {
      this.hover(point);
    }
  }

  onPointerEnd(event) {
    this.pointers.delete(event.pointerId);
    const { node, distance } = this.press;
    if (!node) return;
    node.isHeld = false;
    node.vx = 0;
    node.vy = 0;
    const isClick = event.type === "pointerup" && distance < DRAG_DISTANCE;
    if (isClick) this.openNote(node.id);
  }

  hover(point) {
    const node = this.nodeAt(point);
    this.canvas.classList.toggle("pointing", node !== null);
    if (node === this.hovered) return;
    this.hovered = node;
    this.requestFrame();
  }

  /** Zooms if two fingers are down. Otherwise it moves the node that was pressed, or else the whole view. */
  drag(pointerId, point) {
    const previousPoint = this.pointers.get(pointerId);
    const dx = point.x - previousPoint.x;
    const dy = point.y - previousPoint.y;
    this.pointers.set(pointerId, point);
    this.press.distance += Math.abs(dx) + Math.abs(dy);
    this.fitsAutomatically = false;

    const otherFinger = this.pointOfOtherPointer(pointerId);
    if (otherFinger) {
      this.pinch(otherFinger, previousPoint, point);
    } else if (this.press.node) {
      this.moveNode(this.press.node, dx, dy);
    } else {
      this.origin.x += dx;
      this.origin.y += dy;
    }
    this.requestFrame();
  }

  pointOfOtherPointer(pointerId) {
    for (const [id, point] of this.pointers) {
      if (id !== pointerId) return point;
    }
    return null;
  }

  pinch(fixedPoint, previousPoint, point) {
    const previousSpan = distanceBetween(previousPoint, fixedPoint) || 1;
    const span = distanceBetween(point, fixedPoint) || 1;
    this.zoom(span / previousSpan, fixedPoint);
  }

  moveNode(node, dx, dy) {
    node.x += dx / this.scale;
    node.y += dy / this.scale;
    node.isHeld = true;
    this.layout.heat = Math.max(this.layout.heat, DRAG_HEAT);
  }

  /** Zooms by `factor`, within the limits. What is drawn at `fixedPoint` stays there. */
  zoom(factor, fixedPoint = { x: 0, y: 0 }) {
    const newScale = Math.min(Math.max(this.scale * factor, MIN_SCALE), MAX_SCALE);
    const allowedFactor = newScale / this.scale;
    this.origin.x = fixedPoint.x + (this.origin.x - fixedPoint.x) * allowedFactor;
    this.origin.y = fixedPoint.y + (this.origin.y - fixedPoint.y) * allowedFactor;
    this.scale *= allowedFactor;
    this.fitsAutomatically = false;
    this.requestFrame();
  }

  showAll() {
    this.fitsAutomatically = true;
    this.requestFrame();
  }

  /** Has the graph drawn again. Further frames follow only while the layout moves. */
  requestFrame() {
    if (this.requestedFrame !== null) return;
    this.requestedFrame = requestAnimationFrame(() => this.onFrame());
  }

  onFrame() {
    this.requestedFrame = null;
    if (!this.canvas.isConnected || this.nodes.length === 0) return;
    this.advanceLayout();
    if (this.fitsAutomatically) this.fitToCanvas();
    this.draw();
    this.canvas.dataset.settled = this.layout.isSettled;
    if (!this.layout.isSettled) this.requestFrame();
  }

  /** Takes as many steps as a frame has time for, but only one while a pointer is down. */
  advanceLayout() {
    const deadline = performance.now() + LAYOUT_MS_PER_FRAME;
    while (!this.layout.isSettled) {
      this.layout.step();
      if (performance.now() > deadline || this.pointers.size > 0) break;
    }
  }

  fitToCanvas() {
    const horizontal = rangeOf(this.nodes.map((node) => node.x));
    const vertical = rangeOf(this.nodes.map((node) => node.y));
    const scaleForWidth = (this.canvas.clientWidth * FIT_WIDTH_SHARE) / horizontal.length;
    const scaleForHeight = (this.canvas.clientHeight * FIT_HEIGHT_SHARE) / vertical.length;
    this.scale = Math.min(scaleForWidth, scaleForHeight, MAX_FIT_SCALE);
    this.origin.x = -horizontal.middle * this.scale;
    this.origin.y = -vertical.middle * this.scale;
  }

  draw() {
    const context = this.clearCanvas();
    const style = getComputedStyle(this.canvas);
    this.drawLinks(context, style);
    this.drawNodes(context);
    this.drawLabels(context, style);
  }

  /** Gives the canvas the screen's resolution and clears it. Returns a context that takes points. */
  clearCanvas() {
    const canvas = this.canvas;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) {
      canvas.width = width;
      canvas.height = height;
    }
    const context = canvas.getContext("2d");
    context.resetTransform();
    context.clearRect(0, 0, width, height);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, width / 2, height / 2);
    return context;
  }

  /** A node is dimmed if it fails the filters, or if the pointer is on another node that is not its neighbour. */
  isDimmed(node) {
    if (!node.matches) return true;
    if (!this.hovered || node === this.hovered) return false;
    return !this.hovered.neighbours.has(node);
  }

  opacityOfLink({ source, target, strength }) {
    if (source === this.hovered || target === this.hovered) return HOVERED_LINK_OPACITY;
    if (this.hovered || this.isDimmed(source) || this.isDimmed(target)) return DIMMED_LINK_OPACITY;
    return LINK_OPACITY * strength;
  }

  drawLinks(context, style) {
    context.strokeStyle = style.color;
    // A canvas is fastest with lines that are one pixel of the screen wide, and that are each drawn by themselves.
    context.lineWidth = 1 / devicePixelRatio;
    for (const link of this.links) {
      const start = this.pointOfNode(link.source);
      const end = this.pointOfNode(link.target);
      context.globalAlpha = this.opacityOfLink(link);
      context.beginPath();
      context.moveTo(start.x, start.y);
      context.lineTo(end.x, end.y);
      context.stroke();
    }
  }

  /** Draws a current note as a disc, and an outdated one as a ring. */
  drawNodes(context) {
    context.lineWidth = NODE_OUTLINE_WIDTH;
    for (const node of this.nodes) {
      const { x, y } = this.pointOfNode(node);
      context.globalAlpha = this.isDimmed(node) ? DIMMED_NODE_OPACITY : 1;
      context.strokeStyle = node.colour;
      context.fillStyle = node.colour;
      context.beginPath();
      context.arc(x, y, this.radiusOf(node), 0, 2 * Math.PI);
      if (node.current) {
        context.fill();
      } else {
        context.stroke();
      }
    }
  }

  /** Labels the most important nodes in view, as far as the labels do not cover each other. */
  drawLabels(context, style) {
    useLabelStyle(context, style);
    const drawnBoxes = [];
    for (const node of this.nodesToLabel()) {
      const text = this.labelOf(node);
      const { x, y } = this.pointOfNode(node);
      const box = { x, y, halfWidth: (LABEL_CHARACTER_WIDTH / 2) * text.length };
      if (!this.isInView(box)) continue;
      if (drawnBoxes.some((drawnBox) => labelsOverlap(drawnBox, box))) continue;

      const baseline = y + this.radiusOf(node) + LABEL_OFFSET;
      context.strokeText(text, x, baseline);
      context.fillText(text, x, baseline);
      drawnBoxes.push(box);
      if (drawnBoxes.length >= MAX_LABELS) break;
    }
  }

  nodesToLabel() {
    const candidates = [...this.nodesByImportance];
    if (this.hovered) candidates.unshift(this.hovered);
    return candidates.filter((node) => !this.isDimmed(node));
  }

  /** Returns the node's title. For a neighbour of the hovered node, it also says how the two are related. */
  labelOf(node) {
    if (node === this.hovered) return node.title;
    const title = shortenedLabel(node.title);
    if (!this.hovered) return title;
    const link = this.links.find((candidate) => connects(candidate, node, this.hovered));
    if (!link) return title;
    const arrow = link.source === node ? "←" : "→";
    return `${title} (${arrow} ${link.relation})`;
  }

  isInView(box) {
    const fitsAcross = Math.abs(box.x) + box.halfWidth < this.canvas.clientWidth / 2;
    return fitsAcross && Math.abs(box.y) < this.canvas.clientHeight / 2;
  }
}

/** Returns the nodes with the centre first, if there is one, and then by falling number of neighbours. */
function sortedByImportance(nodes, centreNode) {
  const sorted = nodes.filter((node) => node !== centreNode);
  sorted.sort((first, second) => second.degree - first.degree);
  if (centreNode) sorted.unshift(centreNode);
  return sorted;
}

function distanceBetween(first, second) {
  return Math.hypot(first.x - second.x, first.y - second.y);
}

/** Returns the middle and the length of the range that the numbers cover. The length is never 0. */
function rangeOf(numbers) {
  let lowest = Infinity;
  let highest = -Infinity;
  for (const number of numbers) {
    lowest = Math.min(lowest, number);
    highest = Math.max(highest, number);
  }
  return { middle: (lowest + highest) / 2, length: highest - lowest || 1 };
}

function connects({ source, target }, first, second) {
  return (source === first && target === second) || (source === second && target === first);
}

/** Sets up text with an outline in the background's colour, which keeps it readable on top of links. */
function useLabelStyle(context, style) {
  context.globalAlpha = 1;
  context.textAlign = "center";
  context.lineWidth = LABEL_OUTLINE_WIDTH;
  context.lineJoin = "round";
  context.font = `${LABEL_FONT_SIZE}px ${style.fontFamily}`;
  context.fillStyle = style.color;
  context.strokeStyle = style.backgroundColor;
}

function shortenedLabel(title) {
  if (title.length <= MAX_LABEL_LENGTH) return title;
  return `${title.slice(0, CUT_LABEL_LENGTH)}…`;
}

function labelsOverlap(first, second) {
  const areOnOneLine = Math.abs(first.y - second.y) < LABEL_HEIGHT;
  return areOnOneLine && Math.abs(first.x - second.x) < first.halfWidth + second.halfWidth;
}
