import { post, setting } from "../api.js";
import { fill, h } from "../dom.js";
import * as outbox from "../outbox.js";
import { acting, facts, noteLink, toast, warnings, warningsExcept } from "../parts.js";

// This page shows no similar notes.
const UNSHOWN_CODES = ["similar_by_wording"];

export async function show(argument, signal) {
  const box = h("textarea.large", {
    value: localStorage.getItem("thought") ?? "", rows: 6, autofocus: true,
    placeholder: "What is on your mind?", "aria-label": "A thought",
    oninput: () => localStorage.setItem("thought", box.value),
    onkeydown: (event) => { if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form.requestSubmit(save); },
  });
  const append = (text) => localStorage.setItem("thought", (box.value = `${box.value}\n${text}`.trim()));
  const save = h("button.primary", "Save"), help = h("div"), waiting = h("ul.hits"), saved = h("ul.hits");
  const onsubmit = acting(async () => {
    const text = box.value;
    if (!text.trim() || !box.dataset.isFree) return;
    delete box.dataset.isFree;
    await outbox.add(text).finally(() => { box.dataset.isFree = true; });
    localStorage.setItem("thought", (box.value = box.value.replace(text, "")));
    box.focus();
    outbox.deliver();
  });
  box.dataset.isFree = true;

  async function update(event) {
    const note = event?.detail;
    if (note) {
      saved.prepend(h("li.hit.saved", noteLink(note),
        facts(note.created ? `Saved as ${note.type}` : "Saved already", note.redacted.length && "a secret was masked"),
        warningsExcept(note, UNSHOWN_CODES)));
    }
    fill(waiting, (await outbox.waiting()).map((thought) => {
      const takeBack = () => {
        append(thought.text);
        outbox.remove(thought);
      };
      return h("li.hit.waiting", h("p", thought.text.slice(0, 300)), thought.refusal
        ? [warnings([thought.refusal]), h("button", { onclick: takeBack }, "Put it back in the box")]
        : facts("Kept on this device, until the memory can be reached"));
    }));
  }

  outbox.events.addEventListener("change", update, { signal });
  await update();
  return [h("h1", "Capture"),
    h("form", { onsubmit }, box, h("div.row.actions", save, dictation(append, help, signal), h("span.quiet.keys", "Ctrl+Enter saves"))),
    help, h("div", { "aria-live": "polite" }, waiting, saved)];
}

function dictation(append, help, signal) {
  let recorder;
  signal.addEventListener("abort", () => recorder?.stop());

  async function toggle() {
    if (!setting.dictation) return fill(help, howToSetUp());
    if (recorder) return recorder.stop();
    if (!navigator.mediaDevices) throw new Error("The browser allows the microphone only on localhost or over HTTPS.");
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = ({ data }) => {
      for (const track of stream.getTracks()) track.stop();
      recorder = null;
      button.textContent = "Dictate";
      if (!signal.aborted) transcribe(data);
    };
    recorder.start();
    button.textContent = "Stop";
  }

  async function transcribe(audio) {
    fill(help, h("p.quiet", "Transcribing…"));
    try {
      append((await post("capture/transcribe", audio)).text);
      fill(help);
    } catch (error) {
      toast(error.message);
      fill(help, h("button", { onclick: () => transcribe(audio) }, "Send the recording again"));
    }
  }

  const button = h("button", { type: "button", onclick: acting(toggle) }, "Dictate");
  return button;
}

function howToSetUp() {
  return h("div.card", h("p", "Dictation needs a transcriber. Speech cannot be masked, so you have to allow sending it. It is not kept."),
    h("p", "Add this to ", h("code", "config.toml"), " in the memory's home, and reload:"),
    h("pre", '[transcriber]\nprovider = "openai"\nsend_audio = true\n# For a server of your own:\n# base_url = "http://localhost:8000/v1"'));
}
