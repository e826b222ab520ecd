import {
  provideVSCodeDesignSystem,
  TextArea,
  TextField,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeTextArea,
  vsCodeTextField,
} from '@vscode/webview-ui-toolkit';
import type { HTMLAttributes } from 'preact';

// These would hand each value to the browser's form state, which session restore writes to disk, passwords included.
for (const { prototype } of [TextField, TextArea]) prototype.setFormValue = (): void => undefined;

provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeCheckbox(), vsCodeTextArea(), vsCodeTextField());

export interface TextControl extends HTMLElement {
  value: string;
  /** The native element in the shadow tree. */
  readonly control: HTMLElement;
}

export interface TextAttributes extends HTMLAttributes<TextControl> {
  value: string;
  placeholder?: string;
  'data-mono'?: boolean;
  disabled?: boolean;
}

declare module 'preact' {
  // eslint-disable-next-line @typescript-eslint/no-namespace -- the only way to declare custom elements
  namespace JSX {
    interface IntrinsicElements {
      'vscode-button': HTMLAttributes<HTMLElement> & { appearance: string; disabled?: boolean };
      'vscode-checkbox': HTMLAttributes<HTMLElement> & { checked: boolean; indeterminate: boolean; disabled?: boolean };
      'vscode-text-field': TextAttributes & { type: string };
      'vscode-text-area': TextAttributes & { rows: number; resize: string };
    }
  }
}
