import '@vscode/codicons/dist/codicon.css';
import './base.css';
import './controls.css';
import './layout.css';
import './toolkit';

export { Button, IconButton, LinkButton } from './Button';
export { Checkbox, Select, Switch, Tabs, type Option } from './Choice';
export { Badge, Banner, CodeBlock, EmptyState, Pending } from './Feedback';
export { Field } from './Field';
export { Icon, ProgressRing } from './Icon';
export { Disclosure, Fact, Facts, PagedList, PageHeader, ShowMore } from './Layout';
export { SearchBox, TextArea, TextField } from './TextField';
