// Tells comments, literals and keywords from other code, in languages that look like C.

const KEYWORDS =
  "break case catch class const continue default do else enum extern fn for func goto if impl inline let loop " +
  "match namespace new return sizeof static struct switch template throw try typedef union using virtual while";
const LITERAL = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\[^'\n]*'?|[^'\\\n])'`;
const COMMENT = String.raw`//[^\n]*|/\*[^]*?(?:\*/|$)`;
const TOKEN = new RegExp(String.raw`(${COMMENT})|(${LITERAL})|^\s*#\s*\w+|(?<![.>])\b(?:${KEYWORDS.replaceAll(" ", "|")})\b`, "g");
/** Generated files can have lines of megabytes. */
const MAX_COLUMNS = 2000;

/**
 * For each line, 1 if it starts inside a comment.
 * @type {(text: string, lines: string[]) => Uint8Array}
 */
function openComments(text, lines) {
  const open = new Uint8Array(lines.length);
  let [line, start] = [0, 0];
  for (const { index, 0: token } of text.matchAll(new RegExp(`${COMMENT}|${LITERAL}`, "g"))) {
    for (; line < lines.length && start < index + token.length; start += lines[line++].length + 1) {
      open[line] = Number(start > index);
    }
  }
  return open;
}

/** @type {(line: string, inComment: boolean) => Child[]} */
function highlight(line, inComment) {
  const opener = inComment ? "/*" : "";
  const text = opener + line.slice(0, MAX_COLUMNS);
  /** @type {Child[]} */
  const pieces = [];
  let done = 0;
  for (const { index, 0: token, 1: comment, 2: literal } of text.matchAll(TOKEN)) {
    const className = comment ? "comment" : literal ? "literal" : "keyword";
    pieces.push(text.slice(done, index), el("span", className, token.slice(index ? 0 : opener.length)));
    done = index + token.length;
  }
  return [...pieces, text.slice(done), line.length > MAX_COLUMNS && "…"];
}
