import { fromUint8Array, toUint8Array } from 'js-base64';

const IV_BYTES = 12;
const SALT_BYTES = 16;

const bytesOf = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text) as Uint8Array<ArrayBuffer>;

/** Each text has a key of its own, so a secret can seal any number. */
async function keyFor(secret: string, salt: Uint8Array<ArrayBuffer>): ReturnType<typeof crypto.subtle.deriveKey> {
  const material = await crypto.subtle.importKey('raw', bytesOf(secret), 'HKDF', false, ['deriveKey']);
  const derivation = { name: 'HKDF', hash: 'SHA-256', salt, info: bytesOf('tsugite replay 1') };
  return crypto.subtle.deriveKey(derivation, material, { name: 'AES-GCM', length: 256 }, false, ['encrypt', 'decrypt']);
}

/** Encrypts a text so that it opens only with the same secret, and only for the same `boundTo`. */
export async function seal(text: string, secret: string, boundTo: string): Promise<string> {
  const salt = crypto.getRandomValues(new Uint8Array(SALT_BYTES));
  const cipher = { name: 'AES-GCM', iv: salt.slice(0, IV_BYTES), additionalData: bytesOf(boundTo) };
  const sealed = new Uint8Array(await crypto.subtle.encrypt(cipher, await keyFor(secret, salt), bytesOf(text)));
  return [salt, sealed].map((part) => fromUint8Array(part, true)).join('.');
}

export async function unseal(token: string, secrets: readonly string[], boundTo: string): Promise<string | undefined> {
  if (!/^[\w-]+\.[\w-]+$/.test(token)) return undefined;
  for (const secret of secrets) {
    try {
      const [salt, sealed] = token.split('.').map((part) => new Uint8Array(toUint8Array(part))) as [
        Uint8Array<ArrayBuffer>,
        Uint8Array<ArrayBuffer>,
      ];
      const cipher = { name: 'AES-GCM', iv: salt.slice(0, IV_BYTES), additionalData: bytesOf(boundTo) };
      return new TextDecoder().decode(await crypto.subtle.decrypt(cipher, await keyFor(secret, salt), sealed));
    } catch {
      // It may be under an older secret.
    }
  }
  return undefined;
}

export async function digest(text: string): Promise<string> {
  return fromUint8Array(new Uint8Array(await crypto.subtle.digest('SHA-256', bytesOf(text))), true).slice(0, 22);
}
