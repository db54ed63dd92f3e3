// Zooms and moves the map of zones, and shows a zone's card below it on a click.
"use strict";
const MOST_ZOOM = 256, CLICK_PX = 5;

for (const figure of document.querySelectorAll(".map")) {
  const svg = figure.querySelector("svg"), box = svg.viewBox.baseVal;
  const whole = { width: box.width, height: box.height };
  const labels = [...svg.querySelectorAll("text")];
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  const pointOf = event =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const centre = () => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

  function moveTo(x, y) {
    box.x = clamp(x, 0, whole.width - box.width);
    box.y = clamp(y, 0, whole.height - box.height);
  }

  // The point `at` stays where it is on the screen.
  function zoom(factor, at = centre()) {
    const width = clamp(box.width / factor, whole.width / MOST_ZOOM, whole.width);
    const shrink = width / box.width;
    box.width = width;
    box.height = width * whole.height / whole.width;
    moveTo(at.x - (at.x - box.x) * shrink, at.y - (at.y - box.y) * shrink);
    svg.style.setProperty("--view", width / whole.width);
    svg.style.setProperty("--grow", Math.min((whole.width / width) ** 0.35, 2.5));
    svg.classList.toggle("zoomed", width < whole.width);
    drawScaleBar();
    for (const label of labels) {
      const fits = label.dataset.zoom <= whole.width / width;
      label.setAttribute("visibility", fits ? "visible" : "hidden");
    }
  }

  function drawScaleBar() {
    const widthM = box.width * svg.dataset.unitM, power = 10 ** Math.floor(Math.log10(widthM / 6));
    const barM = power * [5, 2, 1].find(step => step * power <= widthM / 6);
    const bar = figure.querySelector(".bar");
    bar.style.width = `${100 * barM / widthM}%`;
    bar.textContent = barM >= 1000 ? `${barM / 1000} km` : `${+barM.toPrecision(1)} m`;
  }

  function choose(link) {
    const card = document.querySelector(link.getAttribute("href"))?.cloneNode(true);
    card?.removeAttribute("id");
    const chosen = figure.querySelector(".chosen");
    chosen.replaceChildren(card ?? `${link.textContent}: its curves are in season_weeks.csv.`);
    chosen.scrollIntoView({ block: "nearest" });
    svg.querySelector(".picked")?.classList.remove("picked");
    link.classList.add("picked");
  }

  let grabbed = null, dragged = false;
  svg.addEventListener("pointerdown", event => {
    grabbed = { at: pointOf(event), x: event.clientX, y: event.clientY };
    dragged = false;
  });
  addEventListener("pointermove", event => {
    if (!grabbed) return;
    dragged ||= Math.hypot(event.clientX - grabbed.x, event.clientY - grabbed.y) > CLICK_PX;
    const now = pointOf(event);
    if (dragged) moveTo(box.x + grabbed.at.x - now.x, box.y + grabbed.at.y - now.y);
  });
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => { grabbed = null; });
  svg.addEventListener("dragstart", event => event.preventDefault());
  svg.addEventListener("click", event => {
    event.preventDefault();
    const link = event.target.closest("a"), byKeyboard = !event.detail;
    if (link && (!dragged || byKeyboard)) choose(link);
  });
  svg.addEventListener("dblclick", event => zoom(event.shiftKey ? 0.5 : 2, pointOf(event)));
  // The plain wheel scrolls the page past the map. A pinch on a touchpad comes with Ctrl too.
  svg.addEventListener("wheel", event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(2 ** (-clamp(event.deltaY, -50, 50) / 100), pointOf(event));
  }, { passive: false });
  const factors = [2, 0.5, 1 / MOST_ZOOM];
  figure.querySelectorAll("button").forEach((button, at) => {
    button.addEventListener("click", () => zoom(factors[at]));
  });
  for (const control of figure.querySelectorAll("[hidden]")) control.hidden = false;
}
