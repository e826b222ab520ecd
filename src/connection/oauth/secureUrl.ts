const LOOPBACK_HOST = /^(?:(?:.+\.)?localhost|127\.0\.0\.1|\[::1\])$/;

export function isLoopback({ hostname }: URL): boolean {
  return LOOPBACK_HOST.test(hostname);
}

/** HTTPS, or HTTP on loopback: the only addresses from a server that Patchbay opens or sends a credential to. */
export function isSecureUrl(url: URL): boolean {
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url));
}

/** Names an address in an error, without its path or query. */
export function placeOf(url: URL): string {
  return url.origin === 'null' ? `a ${url.protocol} address` : url.origin;
}
