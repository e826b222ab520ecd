import { render } from 'preact';
import './ui';
import { App } from './shell/App';
import { connect } from './shell/channel';
import { navigate } from './shell/navigation';
import { Workbench } from './workbench/Workbench';

const root = document.getElementById('root') ?? document.body;
const workbench = decodeURIComponent(root.dataset.workbench ?? '');

connect(navigate);
render(workbench ? <Workbench serverKey={workbench} /> : <App />, root);
