export { default } from '../../watcher/module-host.js';
