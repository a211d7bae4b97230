// The HUD, pad, keys, rendered view and recorded videos. Whatever comes from a run is set as text, never as HTML.
if (window.reenact) return; // The page has only connected again.

const make = (tag, id, parent) => {
  const element = document.createElement(tag);
  if (id) element.id = id;
  return parent.appendChild(element);
};
document.title = "reenact";
make("style", "", document.head).textContent = STYLE;
const root = make("div", "reenact", document.body);
const picture = make("img", "picture", make("div", "rendered", root));
const hud = make("div", "hud", root);
const legend = make("ul", "legend", hud);
const [left, right, results] = ["left", "right", "results"].map((id) => make("dl", id, hud));
const [bottom, helm] = ["bottom", "helm"].map((id) => make("div", id, root));
const [lost, alert, recorded] = ["lost", "alert", "recorded"].map((id) => make("div", id, bottom));
const pad = make("div", "pad", helm);
const [knob, mode] = [make("div", "knob", pad), make("button", "mode", helm)];
alert.role = lost.role = "status";
make("span", "silent", lost).textContent = "The viewer has ended or does not answer. All on this page is stale.";
make("span", "final", lost).textContent = "This is the last state, and the viewer has closed.";
pad.title = "Drag to walk. Keys: W A S D, and Q E to turn.";
hud.onclick = () => hud.classList.toggle("folded");

// On a phone, Viser's panel is a sheet that starts open, over the pad and the plots.
document.querySelector('.mantine-Paper-root [style*="cursor: pointer"][style*="height: 3.5em"]')?.click();

// Input
const KEYS = {
  KeyW: [1, 0, 0], ArrowUp: [1, 0, 0], KeyS: [-1, 0, 0], ArrowDown: [-1, 0, 0], KeyA: [0, 1, 0], KeyD: [0, -1, 0],
  KeyQ: [0, 0, 1], ArrowLeft: [0, 0, 1], KeyE: [0, 0, -1], ArrowRight: [0, 0, -1],
};
const PLAYBACK_KEYS = { Space: "play", Comma: "back", Period: "forward", Escape: "mark" };
const pressed = new Set();
let offset = null;

function send(more = {}) {
  const keys = pressed.size ? [0, 1, 2].map((i) => [...pressed].reduce((sum, key) => sum + KEYS[key][i], 0)) : null;
  const updates = { pad: offset, keys, ...more };
  window.__viserMutable?.sendMessage({ type: "GuiUpdateMessage", uuid: "reenact", updates });
}
function hold(to) {
  offset = to;
  const [x, y] = to ?? [0, 0];
  const reach = pad.clientWidth / 2 / Math.max(1, Math.hypot(x, y));
  pad.classList.toggle("held", to !== null);
  knob.style.translate = `${x * reach}px ${-y * reach}px`;
  send();
}
function drag(event) {
  const { x, y, width } = pad.getBoundingClientRect();
  hold([(2 * (event.clientX - x)) / width - 1, 1 - (2 * (event.clientY - y)) / width]);
}
function letGo() {
  pressed.clear();
  hold(null);
}
pad.onpointerdown = (event) => {
  pad.setPointerCapture(event.pointerId);
  drag(event);
};
pad.onpointermove = (event) => offset && drag(event);
pad.onpointerup = pad.onpointercancel = pad.onlostpointercapture = () => hold(null);
mode.onclick = () => send({ action: "switch" });
addEventListener("blur", letGo);
document.addEventListener("visibilitychange", letGo);
// Space presses what has the focus, so only the keyboard gives a button or a switch the focus.
const PRESSABLE = "button, input[type=checkbox]";
const blurPressable = () => document.activeElement?.matches(PRESSABLE) && document.activeElement.blur();
let isPointing = false;
addEventListener("pointerdown", () => (isPointing = true), true);
addEventListener("keydown", () => (isPointing = false), true);
addEventListener("click", () => isPointing && blurPressable(), true);
for (const type of ["keydown", "keyup"]) {
  // In the capture phase, as Viser moves its camera with the same keys.
  addEventListener(type, (event) => {
    const [isDown, isSpace, { target }] = [type === "keydown", event.code === "Space", event];
    // A dropdown keeps the focus after it has closed, and a number has no use for a space.
    const isField = target.matches?.("input:not([type=checkbox], [aria-expanded=false]), textarea");
    const isTyping = isField && !(target.type === "number" && isSpace);
    if (isDown && (isTyping || event.ctrlKey || event.metaKey || event.altKey)) return;
    if (["manual", "live"].includes(root.dataset.mode) && KEYS[event.code]) {
      if (root.dataset.mode === "manual") pressed[isDown ? "add" : "delete"](event.code);
      send();
    } else if (isSpace && target.matches?.(PRESSABLE)) {
      if (target.textContent !== "Stand up") return; // A driver hits Space to stop, and not to start afresh.
    } else if (root.dataset.mode === "playback" && PLAYBACK_KEYS[event.code]) {
      if (isDown && !(event.repeat && isSpace)) send({ action: PLAYBACK_KEYS[event.code] });
    } else return;
    event.preventDefault();
    if (isDown) event.stopImmediatePropagation(); // Viser must hear of the release of a key that it holds.
  }, true);
}
// The viewer's heartbeat comes once a second. Silence is counted in turns, so that a page that was held up is not misled.
let silence = 0;
setInterval(() => {
  send();
  if (++silence > 40) root.classList.add("lost");
}, 100);

// What only the browser knows
const gl = document.createElement("canvas").getContext("webgl");
const info = gl?.getExtension("WEBGL_debug_renderer_info");
const own = { "display device": info ? gl.getParameter(info.UNMASKED_RENDERER_WEBGL) : "", "display rate": "" };
gl?.getExtension("WEBGL_lose_context")?.loseContext();
if (/SwiftShader|llvmpipe/i.test(own["display device"])) {
  // With no GPU, drawing frame upon frame would take the cores from the physics and hold up the pad's messages.
  const [request, cancel, waiting] = [requestAnimationFrame, cancelAnimationFrame, new Set()];
  window.requestAnimationFrame = (draw) => {
    const id = -setTimeout(() => request((now) => waiting.delete(id) && draw(now)), 250 - (performance.now() % 250));
    waiting.add(id);
    return id;
  };
  window.cancelAnimationFrame = (id) => (id < 0 ? waiting.delete(id) : cancel(id));
}
let [frames, since, rightRows] = [0, performance.now(), null];
requestAnimationFrame(function count(now) {
  frames += 1;
  if (now - since > 1000) {
    own["display rate"] = `${((1000 * frames) / (now - since)).toFixed(0)} frames/s`;
    [frames, since] = [0, now];
    if (rightRows) parts.right(rightRows);
  }
  requestAnimationFrame(count);
});

// Output
function fill(list, rows) {
  const shown = Object.entries(rows).filter(([, value]) => value);
  if (shown.map(([name]) => name).join() !== list.dataset.names) {
    list.dataset.names = shown.map(([name]) => name).join();
    list.replaceChildren();
    for (const [name] of shown) {
      const row = make("div", "", list);
      make("dt", "", row).textContent = name;
      make("dd", "", row).dataset.name = name;
    }
  }
  list.querySelectorAll("dd").forEach((cell, row) => (cell.textContent = cell.title = shown[row][1]));
}
const parts = {
  left: (rows) => fill(left, rows),
  right: (rows) => {
    fill(right, { ...(rightRows = rows), ...own });
    document.title = [rows.file, rows.run, "reenact"].filter(Boolean).join(" · ");
  },
  results: (rows) => fill(results, rows),
  legend: (entries) => {
    legend.replaceChildren();
    for (const [colour, name] of entries) {
      const entry = make("li", "", legend);
      make("i", "", entry).style.background = colour;
      entry.append(name);
    }
  },
  has_ended: () => {
    root.classList.add("lost", "ended");
    send({ has_ended: true });
  },
  alert: (text) => (alert.textContent = text),
  is_stale: (is) => root.classList.toggle("stale", is),
  heartbeat: () => {
    silence = 0;
    root.classList.remove("lost", "ended");
  },
  mode: (name) => {
    root.dataset.mode = name;
    mode.textContent = name === "live" ? "TRAIN LIVE" : "MANUAL CONTROL";
    letGo();
  },
  can_switch: (can) => (mode.disabled = !can),
  recorded: (pictures) => {
    const names = Object.keys(pictures);
    if (names.join() !== recorded.dataset.names) {
      recorded.dataset.names = names.join();
      recorded.replaceChildren();
      for (const name of names) {
        const figure = make("figure", "", recorded);
        make("figcaption", "", figure).textContent = name;
        make("img", "", figure).alt = `The recorded camera ${name}`;
      }
    }
    recorded.querySelectorAll("img").forEach((image, n) => (image.src = `data:image/jpeg;base64,${pictures[names[n]]}`));
  },
  picture: (jpeg) => {
    picture.parentElement.style.display = jpeg ? "block" : "none";
    if (jpeg) picture.src = `data:image/jpeg;base64,${jpeg}`;
  },
};
window.reenact = { show: (news) => Object.entries(news).forEach(([name, part]) => parts[name](part)) };
send();
