/** The build puts here a digest of all code that judges and pins a tool, so that no other code's findings are trusted. */
export const REVIEW_REVISION = 'unbuilt';
