// Returns the frames a second of the graph's page: while its layout settles, while zooming, and with nothing to draw.
async () => {
  const FRAMES = 60;
  const canvas = document.querySelector("canvas");

  async function rate(goesOn) {
    const began = performance.now();
    let frames = 0;
    while (goesOn(frames++)) await new Promise(requestAnimationFrame);
    return Math.round((1000 * frames) / (performance.now() - began));
  }

  function zoomInAndOut(frame) {
    const deltaY = frame < FRAMES ? -10 : 10;
    return canvas.dispatchEvent(new WheelEvent("wheel", { deltaY })) && frame < 2 * FRAMES;
  }

  const settling = await rate(() => canvas.dataset.settled !== "true");
  const zooming = await rate(zoomInAndOut);
  const idle = await rate((frame) => frame < FRAMES);
  return [settling, zooming, idle];
}
