import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { clip, revealInvisible } from '../../src/contracts/text';
import { LinkButton } from '../ui';

const FOLDED_CHARACTERS = 300;

/** A server's own words, as text. A long description starts folded. */
export function Description({ text }: { text: string }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const whole = text.replaceAll('\r\n', '\n').trim();
  return (
    <p class="prose">
      {revealInvisible(isWhole ? whole : clip(whole, FOLDED_CHARACTERS))}{' '}
      {whole.length > FOLDED_CHARACTERS && (
        <LinkButton onClick={() => setWhole(!isWhole)}>{isWhole ? 'Show less' : 'Show all'}</LinkButton>
      )}
    </p>
  );
}
