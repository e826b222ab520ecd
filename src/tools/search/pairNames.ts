export const FIND_TOOLS = 'patchbay_find_tools';
export const CALL_TOOL = 'patchbay_call_tool';
