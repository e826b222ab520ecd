const positions = new Map<string, number>();

/**
 * Remembers how far a view is scrolled, until the returned function is called. Content arrives from the host a little
 * later, so `restore` keeps trying as it grows, and gives up once the user acts.
 */
export function rememberScroll(panel: HTMLElement, key: string, restore: boolean): () => void {
  const wanted = restore ? (positions.get(key) ?? 0) : 0;
  const growth = new ResizeObserver(() => {
    panel.scrollTop = wanted;
    if (panel.scrollTop >= wanted - 1) growth.disconnect();
  });
  if (wanted > 0 && panel.firstElementChild) growth.observe(panel.firstElementChild);
  for (const type of ['wheel', 'pointerdown', 'keydown']) {
    panel.addEventListener(type, () => growth.disconnect(), { once: true, passive: true });
  }
  panel.addEventListener('scroll', () => panel.isConnected && positions.set(key, panel.scrollTop));
  return () => growth.disconnect();
}
