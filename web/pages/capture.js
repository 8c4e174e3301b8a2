// The page /capture, where a thought is typed or dictated. Thoughts go through the outbox, so it works offline.

import { post, setting } from "../api.js";
import { fill, h } from "../dom.js";
import * as outbox from "../outbox.js";
import { actionHandler, facts, isSaveShortcut, noteLink, toast, warnings, warningsExcept } from "../parts.js";

// This page shows no similar notes.
const UNSHOWN_CODES = ["similar_by_wording"];
// The text in the box is stored under this key, so that it survives a reload.
const DRAFT_KEY = "thought";
const MAX_PREVIEW_LENGTH = 300;

const TRANSCRIBER_EXAMPLE = `[transcriber]
provider = "openai"
send_audio = true
# For a server of your own:
# base_url = "http://localhost:8000/v1"`;

export async function show(argument, signal) {
  const saveButton = h("button.primary", "Save");
  const box = thoughtBox(saveButton);
  const thoughts = await thoughtLists(box, signal);
  const dictationStatus = h("div");
  const actions = h(
    "div.row.actions",
    saveButton,
    dictationButton(box, dictationStatus, signal),
    h("span.quiet.keys", "Ctrl+Enter saves"),
  );
  const form = h("form", { onsubmit: actionHandler(() => saveThought(box)) }, box, actions);
  return [h("h1", "Capture"), form, dictationStatus, thoughts];
}

function thoughtBox(saveButton) {
  const box = h("textarea.large", {
    value: localStorage.getItem(DRAFT_KEY) ?? "",
    rows: 6,
    autofocus: true,
    placeholder: "What is on your mind?",
    "aria-label": "A thought",
    oninput: () => localStorage.setItem(DRAFT_KEY, box.value),
    onkeydown: (event) => {
      if (isSaveShortcut(event)) box.form.requestSubmit(saveButton);
    },
  });
  // This flag is absent while a save is under way, so that the same text is not saved twice.
  box.dataset.isFree = true;
  return box;
}

function setDraft(box, text) {
  box.value = text;
  localStorage.setItem(DRAFT_KEY, text);
}

function appendToDraft(box, text) {
  setDraft(box, `${box.value}\n${text}`.trim());
}

async function saveThought(box) {
  const text = box.value;
  if (!text.trim() || !box.dataset.isFree) return;
  delete box.dataset.isFree;
  try {
    await outbox.add(text);
  } finally {
    box.dataset.isFree = true;
  }
  // Whatever was typed in the meantime stays in the box.
  setDraft(box, box.value.replace(text, ""));
  box.focus();
  outbox.deliver();
}

/** Returns the lists of the waiting and the saved thoughts. They follow the outbox until the page is left. */
async function thoughtLists(box, signal) {
  const waitingList = h("ul.hits");
  const savedList = h("ul.hits");

  async function showWaitingThoughts() {
    const thoughts = await outbox.waitingThoughts();
    const cards = thoughts.map((thought) => waitingCard(thought, box));
    fill(waitingList, cards);
  }

  function onOutboxChange(event) {
    const savedNote = event.detail;
    if (savedNote) savedList.prepend(savedCard(savedNote));
    showWaitingThoughts();
  }

  outbox.events.addEventListener("change", onOutboxChange, { signal });
  await showWaitingThoughts();
  return h("div", { "aria-live": "polite" }, waitingList, savedList);
}

function savedCard(note) {
  const outcome = note.created ? `Saved as ${note.type}` : "Saved already";
  return h(
    "li.hit.saved",
    noteLink(note),
    facts(outcome, note.redacted.length > 0 && "a secret was masked"),
    warningsExcept(note, UNSHOWN_CODES),
  );
}

function waitingCard(thought, box) {
  const preview = h("p", thought.text.slice(0, MAX_PREVIEW_LENGTH));
  if (!thought.refusal) {
    return h("li.hit.waiting", preview, facts("Kept on this device, until the memory can be reached"));
  }

  function putBack() {
    appendToDraft(box, thought.text);
    outbox.remove(thought);
  }

  const putBackButton = h("button", { onclick: putBack }, "Put it back in the box");
  return h("li.hit.waiting", preview, warnings([thought.refusal]), putBackButton);
}

/** Returns the button that starts and stops a recording. Progress and help appear in `statusArea`. */
function dictationButton(box, statusArea, signal) {
  const button = h("button", { type: "button", onclick: actionHandler(toggleRecording) }, "Dictate");
  let recorder = null;
  signal.addEventListener("abort", () => recorder?.stop());

  async function toggleRecording() {
    if (!setting.dictation) {
      fill(statusArea, transcriberHint());
    } else if (recorder) {
      recorder.stop();
    } else {
      await startRecording();
    }
  }

  async function startRecording() {
    if (!navigator.mediaDevices) {
      throw new Error("The browser allows the microphone only on localhost or over HTTPS.");
    }
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = (event) => finishRecording(stream, event.data);
    recorder.start();
    button.textContent = "Stop";
  }

  function finishRecording(stream, audio) {
    for (const track of stream.getTracks()) {
      track.stop();
    }
    recorder = null;
    button.textContent = "Dictate";
    if (!signal.aborted) transcribe(audio, box, statusArea);
  }

  return button;
}

/** Appends the words of a recording to the box. If that fails, it offers to try again. */
async function transcribe(audio, box, statusArea) {
  fill(statusArea, h("p.quiet", "Transcribing…"));
  try {
    const transcription = await post("capture/transcribe", audio);
    appendToDraft(box, transcription.text);
    statusArea.replaceChildren();
  } catch (error) {
    toast(error.message);
    const retry = () => transcribe(audio, box, statusArea);
    fill(statusArea, h("button", { onclick: retry }, "Send the recording again"));
  }
}

function transcriberHint() {
  return h(
    "div.card",
    h("p", "Dictation needs a transcriber. Speech cannot be masked, so you have to allow sending it. It is not kept."),
    h("p", "Add this to ", h("code", "config.toml"), " in the memory's home, and reload:"),
    h("pre", TRANSCRIBER_EXAMPLE),
  );
}
