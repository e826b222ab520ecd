import { Inbox } from '../../workspace/questions/inbox';

/** This window's. The host asks into it before any view exists. */
export const inbox = new Inbox();
