// The frame around the pages: navigation, keyboard shortcuts, the theme and signing in.

import { UNAUTHORIZED, loadSetting, post, setting } from "./api.js";
import { dropdown, fill, h } from "./dom.js";
import { deliver } from "./outbox.js";
import { actionHandler, navigate, warnings } from "./parts.js";

// A page's module in pages/ is named like its path, unless `module` is given. It exports `show(argument, signal)`,
// which returns the content. `argument` is the rest of the address, and `signal` aborts when the page is left.
// Pressing g and then `key` opens the page.
const SEARCH_PAGE = { path: "", title: "Search", key: "s", module: "search" };
const PAGES = [
  SEARCH_PAGE,
  { path: "capture", title: "Capture", key: "c" },
  { path: "ask", title: "Ask", key: "a" },
  { path: "graph", title: "Graph", key: "g" },
  { path: "conversations", title: "Conversations", key: "o" },
  { path: "threads", title: "Threads", key: "t" },
  { path: "mind", title: "In mind", key: "m" },
  { path: "label", title: "Labelling", key: "l" },
  { path: "health", title: "Health", key: "h" },
];
// This page is not in the navigation.
const NOTE_PAGE = { title: "Note", module: "note" };

const THEMES = [
  ["", "Auto theme"],
  ["light", "Light"],
  ["dark", "Dark"],
];
const DELIVERY_INTERVAL_MS = 5000;
const SETTING_TIMEOUT_MS = 1500;

const main = document.querySelector("main");
let pageController = new AbortController();
let previousKey = "";

/** Shows the page that the address bar names. */
async function showPage() {
  pageController.abort();
  pageController = new AbortController();
  const signal = pageController.signal;

  const [, path, ...rest] = location.pathname.split("/");
  const page = PAGES.find((candidate) => candidate.path === path) ?? NOTE_PAGE;
  document.title = `${page.title} · Context Memory`;
  showNavigation(page);

  const content = await contentOf(page, rest.join("/"), signal);
  if (signal.aborted) return;
  fill(main, content);
  main.className = path === "graph" ? "wide" : "";
  scrollTo(0, 0);
  focusMainField();
}

/** Returns what the page shows. If that fails, it returns the error or the form for signing in. */
async function contentOf(page, encodedArgument, signal) {
  try {
    const module = await import(`./pages/${page.module ?? page.path}.js`);
    return await module.show(decodeURIComponent(encodedArgument), signal);
  } catch (error) {
    if (error.status === UNAUTHORIZED) return signInForm();
    return [h("h1", page.title), warnings([error.message])];
  }
}

function showNavigation(currentPage) {
  const links = PAGES.map((page) => navigationLink(page, page === currentPage));
  fill(document.querySelector("nav"), links);
  const currentLink = document.querySelector("nav [aria-current=page]");
  currentLink?.scrollIntoView({ inline: "center", block: "nearest" });
}

function navigationLink(page, isCurrent) {
  const properties = {
    href: `/${page.path}`,
    title: `g, then ${page.key}`,
    "aria-current": isCurrent ? "page" : "false",
  };
  return h("a", properties, page.title);
}

function focusMainField() {
  main.querySelector("[autofocus]")?.focus();
}

function signInForm() {
  const tokenField = h("input", { type: "password", "aria-label": "Token", placeholder: "Token", autofocus: true });
  const signIn = actionHandler(async () => {
    const headers = { Authorization: `Bearer ${tokenField.value.trim()}` };
    await post("session", {}, { headers });
    location.reload();
  });
  return [
    h("h1", "Sign in"),
    h("p", "Open the link that ", h("code", "cm serve"), " has printed, or enter its token."),
    h("form.row", { onsubmit: signIn }, tokenField, h("button.primary", "Sign in")),
  ];
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem("theme", theme);
}

function switchWorkspace(workspace) {
  sessionStorage.setItem("workspace", workspace);
  location.assign("/");
}

/** Shows the dropdowns for the workspace and the theme, in the corner of the header. */
function showPreferences(theme) {
  const onWorkspaceChange = (event) => switchWorkspace(event.target.value);
  const onThemeChange = (event) => setTheme(event.target.value);
  fill(
    document.querySelector(".corner"),
    setting.workspace && dropdown("Workspace", setting.workspaces, onWorkspaceChange, setting.workspace),
    dropdown("Theme", THEMES, onThemeChange, theme),
  );
}

/** Opens the page that a key stands for, or presses the button that has the key as its `data-key`. */
function handleShortcut(event) {
  if (event.key === "Escape") document.activeElement.blur();
  const isTyping = event.target.matches("input, textarea, select");
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || hasModifier) return;

  const page = pageForKey(event.key);
  if (page) {
    previousKey = "";
    event.preventDefault();
    openOrFocus(page);
    return;
  }

  previousKey = event.key;
  const button = main.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (button && !event.repeat) {
    event.preventDefault();
    button.click();
  }
}

function pageForKey(key) {
  if (key === "/") return SEARCH_PAGE;
  if (previousKey === "g") return PAGES.find((page) => page.key === key);
  return undefined;
}

function openOrFocus(page) {
  const path = `/${page.path}`;
  if (location.pathname === path) {
    focusMainField();
  } else {
    navigate(path);
  }
}

/** Follows a link to one of our pages without loading the document again. */
function handleLinkClick(event) {
  const link = event.target.closest("a[href]");
  const leadsToPage = link?.origin === location.origin && !link.target && !link.hasAttribute("download");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!leadsToPage || wantsNewTab) return;
  event.preventDefault();
  navigate(link.href);
}

/** Loads the setting, and returns the error if that fails. On a slow connection, the stored setting will do. */
function tryLoadingSetting() {
  const timeout = new Promise((resolve) => {
    if (setting.workspace) setTimeout(resolve, SETTING_TIMEOUT_MS);
  });
  const loading = loadSetting().catch((error) => error);
  return Promise.race([loading, timeout]);
}

async function start() {
  addEventListener("keydown", handleShortcut);
  addEventListener("click", handleLinkClick);
  addEventListener("popstate", showPage);
  addEventListener("online", deliver);
  setInterval(deliver, DELIVERY_INTERVAL_MS);
  // Without the service worker the page still works, though not offline.
  navigator.serviceWorker?.register("/sw.js").catch(() => {});

  const error = await tryLoadingSetting();
  const theme = localStorage.getItem("theme") ?? "";
  setTheme(theme);
  showPreferences(theme);
  if (error?.status === UNAUTHORIZED) {
    fill(main, signInForm());
    main.querySelector("input").focus();
  } else {
    showPage();
  }
  deliver();
}

await start();
