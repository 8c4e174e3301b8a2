// Places the graph's nodes by simulating forces: nodes repel each other, and links pull like springs.
// Distant nodes repel as a group (the method of Barnes and Hut), so a step for 2,000 takes a few milliseconds.
// The HTML export includes this file: see graph.js.

const REPULSION = 260;
// Repulsion grows no further below this squared distance, so that close nodes are not flung apart.
const MIN_SQUARED_DISTANCE = 100;
const LINK_LENGTH = 46;
// The pull towards the middle, which keeps unconnected nodes from drifting away.
const GRAVITY = 0.06;
// The share of its speed that a node keeps at each step.
const DAMPING = 0.6;
// Every force is multiplied by the heat. That starts at 1, and keeps this share at each step.
const COOLING = 0.975;
const SETTLED_HEAT = 0.02;

const SPIRAL_SPACING = 24;
// In radians. Points that are turned by this angle spread evenly, like a sunflower's seeds.
const GOLDEN_ANGLE = 2.39996;

// A cell this small is not split, or nodes in the same place would be split for ever.
const MIN_CELL_SIZE = 1;
// Where each quarter of a cell lies, seen from its middle: top left, top right, bottom left, bottom right.
const QUARTER_DIRECTIONS = [
  { x: -1, y: -1 },
  { x: 1, y: -1 },
  { x: -1, y: 1 },
  { x: 1, y: 1 },
];

export class Layout {
  /**
   * Gives each node a position (`x`, `y`) and a speed (`vx`, `vy`). A node needs a `topic` and a `degree`.
   * A link has a `source` and a `target`, which are nodes, and a `strength`.
   */
  constructor(nodes, links) {
    this.nodes = nodes;
    this.links = links;
    this.heat = 1;
    placeOnSpirals(nodes);
  }

  get isSettled() {
    return this.heat < SETTLED_HEAT;
  }

  /** Applies the forces once, and moves every node that the user is not holding. */
  step() {
    const { nodes, links, heat } = this;
    const tree = buildQuadtree(nodes, 0, 0, extentOf(nodes));
    for (const node of nodes) {
      repel(node, tree, heat);
      pullToMiddle(node, heat);
    }
    for (const link of links) {
      pullTogether(link, heat);
    }
    for (const node of nodes) {
      if (!node.isHeld) advance(node);
    }
    this.heat *= COOLING;
  }
}

/** Returns a map from each topic to the number of its nodes. Nodes without a topic are counted too. */
export function countByTopic(nodes) {
  const counts = new Map();
  for (const node of nodes) {
    const count = counts.get(node.topic) ?? 0;
    counts.set(node.topic, count + 1);
  }
  return counts;
}

/** Sets the starting positions, so that the notes of one topic are next to each other. */
function placeOnSpirals(nodes) {
  const spirals = spiralsByTopic(nodes);
  for (const node of nodes) {
    const spiral = spirals.get(node.topic);
    const offset = spiralPoint(spiral.taken, spiral.taken + 1);
    spiral.taken += 1;
    node.x = spiral.centre.x + offset.x;
    node.y = spiral.centre.y + offset.y;
    node.vx = 0;
    node.vy = 0;
  }
}

/**
 * Gives each topic a small spiral, with a `centre` and the number of places that are `taken`. The centres lie on one
 * large spiral, with the largest topic in the middle. Nodes without a topic continue the large spiral.
 */
function spiralsByTopic(nodes) {
  const weight = ([topic, size]) => (topic ? size : 0);
  const largestFirst = [...countByTopic(nodes)].sort((first, second) => weight(second) - weight(first));
  const spirals = new Map();
  let nodesPlaced = 0;
  for (const [topic, size] of largestFirst) {
    if (topic) {
      spirals.set(topic, { centre: spiralPoint(spirals.size, nodesPlaced), taken: 0 });
    } else {
      spirals.set(topic, { centre: { x: 0, y: 0 }, taken: nodesPlaced });
    }
    nodesPlaced += size;
  }
  return spirals;
}

/** Returns the point with this index on a spiral, far enough out to leave room for `nodesInside` nodes. */
function spiralPoint(index, nodesInside) {
  const radius = SPIRAL_SPACING * Math.sqrt(nodesInside);
  const angle = index * GOLDEN_ANGLE;
  return { x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
}

/** Returns half the side of a square around the origin that holds every node. */
function extentOf(nodes) {
  let extent = 1;
  for (const node of nodes) {
    extent = Math.max(extent, Math.abs(node.x), Math.abs(node.y));
  }
  return extent;
}

/** Returns the square cell that holds these nodes. Its `x` and `y` are their centre of mass. */
function buildQuadtree(nodes, middleX, middleY, halfSize) {
  const cell = { x: 0, y: 0, mass: nodes.length, size: 2 * halfSize, children: [] };
  for (const node of nodes) {
    cell.x += node.x / nodes.length;
    cell.y += node.y / nodes.length;
  }
  const canBeSplit = nodes.length > 1 && cell.size > MIN_CELL_SIZE;
  if (!canBeSplit) return cell;

  const quarterSize = halfSize / 2;
  splitIntoQuarters(nodes, middleX, middleY).forEach((nodesInside, index) => {
    if (nodesInside.length === 0) return;
    const direction = QUARTER_DIRECTIONS[index];
    const x = middleX + direction.x * quarterSize;
    const y = middleY + direction.y * quarterSize;
    cell.children.push(buildQuadtree(nodesInside, x, y, quarterSize));
  });
  return cell;
}

/** Returns four lists of nodes, in the order of QUARTER_DIRECTIONS. */
function splitIntoQuarters(nodes, middleX, middleY) {
  const top = { left: [], right: [] };
  const bottom = { left: [], right: [] };
  for (const node of nodes) {
    const half = node.y > middleY ? bottom : top;
    const quarter = node.x > middleX ? half.right : half.left;
    quarter.push(node);
  }
  return [top.left, top.right, bottom.left, bottom.right];
}

/** Pushes the node away from the nodes of a cell. A cell that is farther away than it is wide counts as one body. */
function repel(node, cell, heat) {
  const dx = node.x - cell.x;
  const dy = node.y - cell.y;
  const squaredDistance = dx * dx + dy * dy;
  const isNear = cell.size * cell.size > squaredDistance;
  if (isNear && cell.children.length > 0) {
    for (const child of cell.children) {
      repel(node, child, heat);
    }
  } else if (squaredDistance > 0) {
    const push = (REPULSION * cell.mass * heat) / Math.max(squaredDistance, MIN_SQUARED_DISTANCE);
    node.vx += dx * push;
    node.vy += dy * push;
  }
}

function pullToMiddle(node, heat) {
  node.vx -= node.x * GRAVITY * heat;
  node.vy -= node.y * GRAVITY * heat;
}

/** Draws a link's ends towards LINK_LENGTH apart. The end with fewer neighbours moves more. */
function pullTogether({ source, target, strength }, heat) {
  const dx = target.x - source.x;
  const dy = target.y - source.y;
  const distance = Math.hypot(dx, dy) || 1;
  const stretch = (distance - LINK_LENGTH) / distance;
  const pull = (stretch * heat * strength) / Math.min(source.degree, target.degree);
  const targetShare = source.degree / (source.degree + target.degree);
  const sourceShare = 1 - targetShare;
  source.vx += dx * pull * sourceShare;
  source.vy += dy * pull * sourceShare;
  target.vx -= dx * pull * targetShare;
  target.vy -= dy * pull * targetShare;
}

function advance(node) {
  node.vx *= DAMPING;
  node.vy *= DAMPING;
  node.x += node.vx;
  node.y += node.vy;
}
