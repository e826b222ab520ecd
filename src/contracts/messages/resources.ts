import type { ServerKey } from '../identity';

export interface ResourcesRoutes {
  resources: { readonly serverKey?: ServerKey };
}

export const resourcesMessages = {};
