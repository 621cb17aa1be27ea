// Lets a reader zoom into a drawing and drag it about.

const MOST_ZOOM = 16, ZOOM_STEP = 2, DRAG_PIXELS = 4;

// Returns the camera to pass to `drawFrame`. `redraw` is called whenever it has moved.
function addZoom(holder, picture, redraw) {
  const camera = { ...WHOLE };
  const within = (value, low, high) => Math.min(high, Math.max(low, value));
  camera.set = (zoom, left, top) => {
    camera.zoom = within(zoom || 1, 1, MOST_ZOOM);
    camera.left = within(left || 0, 0, WIDTH - WIDTH / camera.zoom);
    camera.top = within(top || 0, 0, HEIGHT - HEIGHT / camera.zoom);
    picture.classList.toggle("zoomed", camera.zoom > 1);
  };
  // The point at these shares of the width and height stays where it is.
  const zoomBy = (factor, across = 0.5, down = 0.5) => {
    const zoom = within(camera.zoom * factor, 1, MOST_ZOOM), cut = 1 / camera.zoom - 1 / zoom;
    camera.set(zoom, camera.left + across * WIDTH * cut, camera.top + down * HEIGHT * cut);
    redraw();
  };
  const buttons = [["+", "Zoom in", ZOOM_STEP], ["−", "Zoom out", 1 / ZOOM_STEP], ["Fit", "Show it all", 1 / MOST_ZOOM]].map(([sign, name, factor]) => {
    const title = `${name}. Ctrl and the wheel zoom too; drag to move.`;
    return Object.assign(html("button", { type: "button", "aria-label": name, title }, sign), { onclick: () => zoomBy(factor) });
  });
  holder.append(html("div", { class: "zoom" }, buttons));

  picture.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.firstChild.getScreenCTM().inverse());
    zoomBy(Math.exp(-within(event.deltaY, -40, 40) / 100), ((x - camera.left) * camera.zoom) / WIDTH, ((y - camera.top) * camera.zoom) / HEIGHT);
  };
  let grip = null;
  picture.onpointerdown = ({ clientX, clientY }) => (grip = camera.zoom > 1 ? { clientX, clientY, ...camera } : null);
  picture.onpointermove = ({ clientX, clientY, buttons: pressed, pointerId }) => {
    if (!grip || !pressed) return;
    const [dx, dy] = [clientX - grip.clientX, clientY - grip.clientY], scale = 1 / picture.firstChild.getScreenCTM().a;
    if (!picture.hasPointerCapture(pointerId) && Math.hypot(dx, dy) < DRAG_PIXELS) return;
    picture.setPointerCapture(pointerId); // which also keeps the drag from ending as a click on the drawing
    camera.set(camera.zoom, grip.left - dx * scale, grip.top - dy * scale);
    picture.firstChild.setAttribute("viewBox", viewBoxOf(camera));
  };
  picture.onlostpointercapture = redraw;
  return camera;
}
