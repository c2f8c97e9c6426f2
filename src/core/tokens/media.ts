export interface Media {
  kind: "image" | "document" | "audio" | "video";
  /** Base64 or bytes. Absent when the request only refers to the file. */
  data?: string | Uint8Array | undefined;
  /** The provider's setting for resolution, such as "low". */
  detail?: string | undefined;
}

/** An amount of files, as providers limit it. The bytes are those of their base64. */
export interface MediaLoad {
  count: number;
  bytes: number;
}

export function mediaLoadOf(files: readonly Media[]): MediaLoad {
  const bytes = files.reduce((sum, { data = "" }) => sum + byteLength(data), 0);
  return { count: files.length, bytes: Math.ceil((bytes * 4) / 3) };
}

/** Decodes either base64 alphabet, up to `maxBytes`. Damaged data gives no bytes. */
export function decodeBase64(data: string, maxBytes = data.length): Uint8Array {
  const clean = data
    .slice(0, Math.ceil(maxBytes * 1.4))
    .replace(/[\s=]/g, "")
    .replaceAll("-", "+")
    .replaceAll("_", "/");
  try {
    const binary = atob(clean.length % 4 === 1 ? clean.slice(0, -1) : clean);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    return bytes;
  } catch {
    return new Uint8Array();
  }
}

export function leadingBytes(data: string | Uint8Array, maxBytes: number): Uint8Array {
  return typeof data === "string" ? decodeBase64(data, maxBytes) : data.subarray(0, maxBytes);
}

export function byteLength(data: string | Uint8Array): number {
  if (typeof data !== "string") return data.length;
  const padding = data.endsWith("==") ? 2 : Number(data.endsWith("="));
  return Math.floor(((data.length - padding) * 3) / 4);
}
