export { Editor, useEditor } from './editor';
export { ROOT, writeFiles, type EditorOptions } from './profile';
export { until, within } from './waiting';
export type { EditorWindow } from './window';
