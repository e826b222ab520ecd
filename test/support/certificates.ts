import { generate } from 'selfsigned';

/** A private authority, and a server certificate from it for loopback and the given host names. */
export async function createAuthority(...hostNames: string[]) {
  const common = { keyType: 'ec', algorithm: 'sha256' } as const;
  const authority = await generate([{ name: 'commonName', value: `Test authority ${Math.random()}` }], {
    ...common,
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true },
    ],
  });
  const altNames = [{ type: 7 as const, ip: '127.0.0.1' }, ...hostNames.map((value) => ({ type: 2 as const, value }))];
  const server = await generate([{ name: 'commonName', value: 'Test server' }], {
    ...common,
    ca: { key: authority.private, cert: authority.cert },
    extensions: [{ name: 'subjectAltName', altNames }],
  });
  return { pem: authority.cert, tls: { key: server.private, cert: server.cert } };
}
