export { request } from './channel';
export { memoized } from './memoized';
export { goBack, navigate } from './navigation';
export { copyText, runCommand, send, showFailure, useLive, useRequest } from './requests';
export { draftStore, dropDrafts, useDraft, useStore, type Store, type Update } from './store';
