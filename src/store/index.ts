export {
  type Change,
  type Message,
  type Opening,
  type SharedStorage,
  type Storage,
  type Store,
  storeDown,
  storeFull,
} from './store.js';
