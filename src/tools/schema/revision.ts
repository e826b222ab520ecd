/** The build puts a digest of this folder here, so that what one repair found sound is not taken for another's word. */
export const REPAIR_REVISION = 'unbuilt';
