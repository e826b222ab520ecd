export { request } from './channel';
export { goBack, navigate } from './navigation';
export { copyText, runCommand, send, showFailure, useLive, useRequest } from './requests';
export { useDraft, type Update } from './store';
