export { request } from './channel';
export { memoized } from './memoized';
export { goBack, navigate } from './navigation';
export { copyText, runCommand, send, showFailure, useLive, useRequest } from './requests';
export {
  draftStore,
  dropDrafts,
  forgetDrafts,
  shareDrafts,
  useDraft,
  useStore,
  type Store,
  type Update,
} from './store';
