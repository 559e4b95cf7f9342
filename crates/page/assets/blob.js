// Reads the page's data: pieces of gzip in base64, each followed by a space.

/** @param {string} name */
async function readText(name) {
  const pieces = (document.getElementById(`blob-${name}`)?.textContent ?? "").split(" ").slice(0, -1);
  return new Blob(await Promise.all(pieces.map(unpack))).text();
}

/** @type {(name: string) => Promise<any>} */
const readJson = async (name) => JSON.parse(await readText(name));

/** @param {string} piece */
function unpack(piece) {
  const binary = atob(piece);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}
