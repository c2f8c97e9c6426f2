// Stands in for `claude` in the manual's commands: it reads files in a loop, and sends its whole history each time.
const messages = [{ role: "user", content: "Find out why the build fails." }];
for (let step = 1; step <= 12; step++) {
  const body = JSON.stringify({ model: "claude-sonnet-4-5", max_tokens: 100, messages });
  const reply = await fetch(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, { method: "POST", body });
  if (!reply.ok) throw new Error(await reply.text());
  const id = `call_${step}`;
  const lines = Array.from({ length: 400 }, (_, line) => `export const limit${line} = ${step * line};`);
  messages.push(
    {
      role: "assistant",
      content: [{ type: "tool_use", id, name: "Read", input: { file_path: `src/part-${step}.ts` } }],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: lines.join("\n") }] },
  );
}
