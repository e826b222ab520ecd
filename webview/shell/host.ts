/** The editor hands this out once for each page. */
export const host = acquireVsCodeApi();
