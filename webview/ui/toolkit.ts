import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeTextArea,
  vsCodeTextField,
} from '@vscode/webview-ui-toolkit';
import type { HTMLAttributes } from 'preact';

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
