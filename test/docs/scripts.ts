// Runs a page's JavaScript in one process. Each block is a module that sees the names of the blocks before it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parseAst } from "vitest/node";

const STATED = /^ *\/\/ → (.+)/;

const RECORDER = `import { appendFileSync } from "node:fs";
globalThis.__stated = (place, actual, stated) =>
  appendFileSync("stated.jsonl", JSON.stringify({ place, actual, stated }) + "\\n");
globalThis.__defined = (values) => {
  for (const name in values) if (values[name] === undefined) throw new Error(name + " is undefined.");
};`;

function namesIn(node) {
  if (!node) return [];
  if (node.type === "Identifier") return [node.name];
  if (node.type === "VariableDeclaration") return node.declarations.flatMap(namesIn);
  const parts = {
    ImportDeclaration: node.specifiers?.map(({ local }) => local),
    ObjectPattern: node.properties,
    ArrayPattern: node.elements,
    Property: [node.value],
    RestElement: [node.argument],
    AssignmentPattern: [node.left],
    VariableDeclarator: [node.id],
    FunctionDeclaration: [node.id],
    ClassDeclaration: [node.id],
  }[node.type];
  return (parts ?? []).flatMap(namesIn);
}

/** A renamed field would give undefined without a word, so a bare `a.b;` is checked as well as `a; // → value`. */
function withChecks(text, statements, place) {
  return statements.reduceRight((code, { type, expression, start, end }) => {
    if (type !== "ExpressionStatement") return code;
    const [source, stated] = [text.slice(start, end).replace(/;$/, ""), STATED.exec(text.slice(end))?.[1]];
    if (!stated && !/^(Member|Chain)Expression$/.test(expression.type)) return code;
    const check = stated
      ? `__stated("${place}", ${source}, ${stated})`
      : `__defined({ ${JSON.stringify(source)}: ${source} })`;
    return `${code.slice(0, start)}${check};${code.slice(end)}`;
  }, text);
}

export async function runScripts(blocks, sandbox) {
  const write = (name, text) => writeFileSync(join(sandbox.cwd, name), text);
  const owners = new Map();
  const imports = blocks.map(({ place, line, text: written }) => {
    const [file, text] = [`./${place.replace(/\W/g, "-")}.mjs`, sandbox.redirect(written)];
    const { body } = parseAst(text);
    const names = body.flatMap(namesIn);
    const earlier = [...owners].filter(([name]) => !names.includes(name));
    for (const name of names) owners.set(name, file);
    const head = earlier.map(([name, owner]) => `import { ${name} } from "${owner}";`).join("");
    // The blank lines make a stack trace's line numbers those of the page.
    const code = head + "\n".repeat(line - 1) + withChecks(text, body, place);
    write(file, `${code}\n__defined({ ${names} });\nexport { ${names} };`);
    return `await import("${file}");`;
  });
  write("stated.jsonl", "");
  write("page.mjs", [RECORDER, ...imports].join("\n"));
  await sandbox.start("exec node page.mjs").done;

  const results = readFileSync(join(sandbox.cwd, "stated.jsonl"), "utf8").split("\n").filter(Boolean);
  for (const { place, actual, stated } of results.map((line) => JSON.parse(line)))
    expect({ result: actual }, place).toMatchObject({ result: stated });
  const arrows = blocks.flatMap(({ text }) => text.match(/\/\/ →/g) ?? []);
  expect(results, "a stated result must follow an expression at the top level").toHaveLength(arrows.length);
}
