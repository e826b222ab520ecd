import { join } from 'node:path';

export const TSX = join(__dirname, '..', '..', 'node_modules', 'tsx', 'dist', 'cli.mjs');

/** Its types take up lines, so a breakpoint is only hit through the source map. */
export function typeScriptServer(tools = ['double']): string {
  return `import { createInterface } from 'node:readline';

interface Request {
  id?: number;
  method: string;
  params: { arguments: { n?: number } };
}

const names: string[] = ${JSON.stringify(tools)}; // start-up

function answer({ method, params }: Request): object {
  if (method === 'initialize')
    return { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'own', version: '1' } };
  const inputSchema = { type: 'object', properties: { n: { type: 'number' } } };
  if (method !== 'tools/call') return { tools: names.map((name) => ({ name, description: name, inputSchema })) };
  const { n = 0 } = params.arguments;
  const doubled: number = n * 2; // call
  return { content: [{ type: 'text', text: 'It is ' + doubled }] };
}

createInterface({ input: process.stdin }).on('line', (line: string) => {
  const request: Request = JSON.parse(line);
  if (request.id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id: request.id, result: answer(request) }));
});
`;
}

export const PYTHON_SERVER = `import json, sys

names = ["double"]  # start-up

def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "own", "version": "1"}}
    if method != "tools/call":
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}
    doubled = params["arguments"]["n"] * 2  # call
    return {"content": [{"type": "text", "text": f"It is {doubled}"}]}

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`;

/** From 1. */
export function lineOf(source: string, mark: 'start-up' | 'call'): number {
  return source.split('\n').findIndex((line) => line.endsWith(` ${mark}`)) + 1;
}

/** With no types, and each statement on the line that it has in `typeScriptServer`. */
export const JAVASCRIPT_SERVER = typeScriptServer()
  .replace(/^import .*/, "const { createInterface } = require('node:readline');")
  .replace(/^interface[^]*?^}/m, (declaration) => declaration.replace(/.+/g, ''))
  .replace(/: (string\[\]|Request|object|number|string)(?=[ )])/g, '');
