import { render } from 'preact';
import './ui';
import { App } from './shell/App';
import { connect } from './shell/channel';
import { navigate } from './shell/navigation';

connect(navigate);
render(<App />, document.getElementById('root') ?? document.body);
