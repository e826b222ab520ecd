import type { ComponentProps, JSX } from 'preact';
import './growingText.css';
import { TextArea } from './TextField';

/** Starts as one line and grows with its text, so a paste keeps its line breaks. With `onEnter`, Shift+Enter makes one. */
export function GrowingText({
  onEnter,
  ...props
}: Omit<ComponentProps<typeof TextArea>, 'rows'> & { readonly onEnter?: () => void }): JSX.Element {
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!onEnter || event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    onEnter();
  };
  return (
    <div class="growing-text" onKeyDown={onKeyDown}>
      <TextArea {...props} rows={Math.min(props.value.split('\n').length, 10)} />
    </div>
  );
}
