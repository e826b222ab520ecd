export { Editor, useEditor } from './editor';
export type { Host } from './host';
export { ROOT, writeFiles, type EditorOptions } from './profile';
export { until, within } from './waiting';
export type { EditorWindow } from './window';
