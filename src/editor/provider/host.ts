import type { GatewayHost } from '../../gateway/endpoint';
import type { EditorContext } from '../context';

export function gatewayHost({ extension, manager, log }: EditorContext): GatewayHost {
  return { manager, log, version: (extension.extension.packageJSON as { version: string }).version };
}
