import type { ServerKey } from '../identity';

export interface EditorRoutes {
  /** Without a key, a new server. `test` goes straight to the test's approval. */
  editor: { readonly serverKey?: ServerKey; readonly test?: boolean };
}

export const editorMessages = {};
