const LOOPBACK_HOST = /^(?:(?:.+\.)?localhost|127\.0\.0\.1|\[::1\])$/;

/** HTTPS, or HTTP on loopback: the only addresses from a server that Patchbay opens or sends a credential to. */
export function isSecureUrl({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' || (protocol === 'http:' && LOOPBACK_HOST.test(hostname));
}

/** Names an address in an error, without its path or query. */
export function placeOf(url: URL): string {
  return url.origin === 'null' ? `a ${url.protocol} address` : url.origin;
}
