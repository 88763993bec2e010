// A site's own colour, with black or white text. The better of those has a contrast of over 4.5 on any colour.

const EQUAL_CONTRAST = Math.sqrt(1.05 * 0.05) - 0.05; // The luminance at which black and white do equally well.

// A canvas reads any CSS colour, and makes a transparent one opaque. It gives null for what is no colour.
export function coloursOf(colour) {
  if (!CSS.supports("color", colour ?? "")) return null;
  const context = document.createElement("canvas").getContext("2d");
  for (const layer of ["#fff", colour]) {
    context.fillStyle = layer;
    context.fillRect(0, 0, 1, 1);
  }
  const channels = [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  const [red, green, blue] = channels.map((it) => (it <= 10 ? it / 255 / 12.92 : ((it / 255 + 0.055) / 1.055) ** 2.4));
  const luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  return { "--fill": `rgb(${channels})`, "--on-fill": luminance > EQUAL_CONTRAST ? "#000" : "#fff" };
}
