export { type FilesOptions, fromFiles } from './files.js';
