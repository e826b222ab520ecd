export interface CatalogRoutes {
  catalog: { readonly query?: string };
}

export const catalogMessages = {};
