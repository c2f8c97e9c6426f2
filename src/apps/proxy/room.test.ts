import { expect, onTestFinished, test, vi } from "vitest";
import { PATIENCE_MS } from "./limits.ts";
import { Room } from "./room.ts";

const { signal } = new AbortController();

test("waiters enter in order as room is given back, but for those that yield or leave", async () => {
  const room = new Room(10);
  const first = await room.take(10, signal);
  const leaving = new AbortController();
  const entered = [];
  const wait = (name, ...given) =>
    room.take(...given).then(
      () => entered.push(name),
      () => {},
    );
  const waits = [wait("yields", 5, signal, 1000), wait("leaves", 9, leaving.signal), wait("small", 2, signal)];
  first.resize(8);
  leaving.abort();
  await waits[2];
  expect(entered).toEqual(["small"]);
  first.resize(0);
  await Promise.all(waits);
  expect(entered).toEqual(["small", "yields"]);
});

test("a full queue and a long wait are each a 503", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const room = new Room(1, 1);
  await room.take(1, signal);
  const waiting = room.take(1, signal);
  await expect(room.take(1, signal)).rejects.toMatchObject({ status: 503 });
  vi.advanceTimersByTime(PATIENCE_MS);
  await expect(waiting).rejects.toMatchObject({ status: 503 });
});
