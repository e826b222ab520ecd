import { EventEmitter, once } from 'node:events';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import { pathToFileURL } from 'node:url';
import type { Debugger, DebugTarget } from '../../src/connection/debug/types';

// Node 20 has no WebSocket of its own.
const { ws: WebSocket } = createRequire(__filename)('playwright-core/lib/utilsBundle');

export interface TestSession {
  readonly target: DebugTarget;
  /** The main script of a Node process. */
  script?: string;
  /** The line that it stands at, from 1. */
  stoppedAt?: number;
  isOpen: boolean;
  goOn(): Promise<unknown>;
  detach(): void;
}

/** In place of an editor: speaks to Node's real inspector and to debugpy's real adapter. */
export class TestDebugger implements Debugger {
  readonly sessions: TestSession[] = [];
  breakpoints: { file: string; lines: number[] } = { file: '', lines: [] };
  library?: string;

  prepare() {
    return Promise.resolve({ library: this.library });
  }

  async attach(target: DebugTarget, signal: AbortSignal, onChange: (isAttached: boolean) => void) {
    const session = { target, isOpen: true } as TestSession;
    const onClose = () => ((session.isOpen = false), onChange(false));
    const release = await (target.type === 'node' ? this.inspect(session, onClose) : this.adapt(session, onClose));
    signal.addEventListener('abort', session.detach);
    this.sessions.push(session);
    onChange(true);
    void release();
  }

  private async inspect(session: TestSession, onClose: () => void) {
    const socket = new WebSocket(`ws://127.0.0.1:${session.target.port}${session.target.path}`);
    const replies = new EventEmitter();
    let lastId = 0;
    const send = async (method: string, params = {}) => {
      socket.send(JSON.stringify({ id: ++lastId, method, params }));
      return (await once(replies, String(lastId)))[0];
    };
    socket.on('close', onClose).on('message', (data: Buffer) => {
      const { id, result, method, params } = JSON.parse(String(data));
      replies.emit(String(id), result);
      if (method === 'Debugger.paused') session.stoppedAt = params.callFrames[0].location.lineNumber + 1;
      if (method === 'NodeRuntime.waitingForDisconnect') socket.close();
    });
    session.goOn = () => ((session.stoppedAt = undefined), send('Debugger.resume'));
    session.detach = () => socket.close();
    await once(socket, 'open');
    await send('NodeRuntime.notifyWhenWaitingForDisconnect', { enabled: true });
    await send('Debugger.enable');
    session.script = (await send('Runtime.evaluate', { expression: 'process.argv[1]' })).result.value;
    const url = pathToFileURL(this.breakpoints.file).href;
    for (const line of this.breakpoints.lines) await send('Debugger.setBreakpointByUrl', { url, lineNumber: line - 1 });
    return () => send('Runtime.runIfWaitingForDebugger');
  }

  private async adapt(session: TestSession, onClose: () => void) {
    const socket = connect(session.target.port, '127.0.0.1').setEncoding('latin1');
    const heard = new EventEmitter();
    let [seq, unread, threadId] = [0, '', 0];
    const send = async (command: string, args = {}) => {
      const text = JSON.stringify({ seq: ++seq, type: 'request', command, arguments: args });
      socket.write(`Content-Length: ${text.length}\r\n\r\n${text}`);
      return (await once(heard, String(seq)))[0];
    };
    socket.on('close', onClose).on('error', () => undefined);
    socket.on('data', (chunk: string) => {
      unread += chunk;
      for (let head; (head = /^Content-Length: (\d+)\r\n\r\n/.exec(unread));) {
        const end = head[0].length + Number(head[1]);
        if (unread.length < end) return;
        const { event, request_seq: answered, body } = JSON.parse(unread.slice(head[0].length, end));
        unread = unread.slice(end);
        heard.emit(event ?? String(answered), body);
      }
    });
    heard.on('stopped', async (body) => {
      threadId = body.threadId;
      session.stoppedAt = (await send('stackTrace', { threadId })).stackFrames[0].line;
    });
    session.goOn = () => ((session.stoppedAt = undefined), send('continue', { threadId }));
    session.detach = () => void (socket.writable && send('disconnect').then(() => socket.end()));
    await send('initialize', { adapterID: 'debugpy', linesStartAt1: true, pathFormat: 'path' });
    const initialized = once(heard, 'initialized');
    void send('attach', { connect: { host: '127.0.0.1', port: session.target.port } });
    await initialized;
    const { file: path, lines } = this.breakpoints;
    if (path) await send('setBreakpoints', { source: { path }, breakpoints: lines.map((line) => ({ line })) });
    return () => send('configurationDone');
  }
}
