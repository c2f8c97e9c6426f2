// Checks a request's SigV4 signature as AWS does: by signing what arrived once more.

/** Made up. */
export const AWS_CREDENTIALS = { accessKeyId: "MADEUP", secretAccessKey: "made-up-secret" };

export async function hasValidSignature({ method, url, headers }, body) {
  const [{ Sha256 }, { SignatureV4 }] = await Promise.all([
    import("@aws-crypto/sha256-js"),
    import("@smithy/signature-v4"),
  ]);
  const [, region, service, names] = /\/\d{8}\/(.+?)\/(.+?)\/.*SignedHeaders=([^,]+)/.exec(headers.authorization);
  // The signer would take a hash of the body from its header, and so never see an edit.
  const arrived = { ...headers, host: headers.host ?? headers[":authority"], "x-amz-content-sha256": undefined };
  const signed = names.split(";").flatMap((name) => (arrived[name] === undefined ? [] : [[name, arrived[name]]]));
  const applyChecksum = names.includes("x-amz-content-sha256");
  const signer = new SignatureV4({ credentials: AWS_CREDENTIALS, region, service, sha256: Sha256, applyChecksum });
  const signingDate = headers["x-amz-date"].replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:");
  const again = await signer.sign({ method, path: url, headers: Object.fromEntries(signed), body }, { signingDate });
  return again.headers.authorization === headers.authorization;
}
