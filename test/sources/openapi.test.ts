import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fromOpenApi } from 'tsugite/sources';
import { expect, test } from 'vitest';
import { mockApi } from '../support/mock.js';
import { BIN, folderWith, ROOT, tsugite } from '../support/processes.js';
import { clientOf, listening, rawClient } from '../support/wire.js';

const GITHUB = join(ROOT, 'node_modules/@octokit/openapi/generated/api.github.com.json');

const PETS = `
openapi: 3.0.3
info: { title: Pet shop, version: 2030-01-01 }
x-shared: &id { name: id, in: path, required: true, schema: { type: string } }
paths:
  /pets/{id}:
    parameters: [*id]
    get:
      operationId: pets/get one
      summary: Gets a pet.
      parameters:
        - { name: X-Trace, in: header, schema: { type: array, items: { type: integer } } }
        - { name: X-Key, in: header, schema: { type: string } }
        - { name: Authorization, in: header, schema: { type: string } }
    put:
      requestBody: { required: true, content: { application/json: { schema: { $ref: 'parts/pet.yaml' } } } }
    post:
      operationId: form
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, properties: { id: { type: string }, tags: { type: array, items: { type: string } } } }
    patch:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: { type: object, properties: { photo: { type: string, format: binary } } }
    delete:
      operationId: needsCookie
      parameters: [{ name: s, in: cookie, required: true }]
`;
const PET = `
type: object
required: [name, created]
properties:
  name: { type: string }
  created: { type: string, readOnly: true }
  age: { type: integer, nullable: true, minimum: 0, exclusiveMinimum: true }
  labels: { type: object, properties: {} }
  parent: { $ref: '#' }
`;
const FILES = { 'api.yaml': PETS, 'parts/pet.yaml': PET };
const HEADERS = { 'X-Key': 'a-secret-key' };

async function pets(answer?) {
  const api = await mockApi(answer);
  const server = await fromOpenApi(join(folderWith(FILES), 'api.yaml'), {
    baseUrl: `${api.url}/v1/`,
    headers: HEADERS,
  });
  return { ...api, server, client: await clientOf(server) };
}

test('operations become tools with valid names, hints and schemas, or are reported', async () => {
  const { client, server } = await pets();
  const [get, form, put] = (await client.listTools()).tools;
  expect(get).toMatchObject({ name: 'pets_get_one', description: 'Gets a pet.', annotations: { readOnlyHint: true } });
  expect(Object.keys(get.inputSchema.properties)).toEqual(['id', 'X-Trace']);
  expect(put).toMatchObject({
    name: 'put_pets_id',
    annotations: { destructiveHint: true },
    inputSchema: { required: ['id', 'name'] },
  });
  expect(put.inputSchema.properties.age).toEqual({ type: ['integer', 'null'], exclusiveMinimum: 0 });
  expect(Object.keys(form.inputSchema.properties)).toEqual(['id', 'body']);
  expect(server.skipped).toEqual([{ operation: 'DELETE /pets/{id}', reason: 'it needs the cookie parameter "s"' }]);
});

test('paths, headers, and JSON, form and multipart bodies are sent', async () => {
  const { client, got } = await pets();
  expect((await client.call('pets_get_one', { id: 'a/b?c#d 猫', 'X-Trace': [1, 2] })).structuredContent).toEqual({
    ok: true,
  });
  const pet = { name: 'a', age: null, labels: { any: 1 }, parent: { name: 'b', parent: { name: 'c' } } };
  expect((await client.call('put_pets_id', { id: '1', ...pet, created: 'x' })).text).toContain(
    'created: Unknown field',
  );
  await client.call('put_pets_id', { id: '1', ...pet });
  await client.call('form', { id: '1', body: { id: 'a&b', tags: ['x', 'y'] } });
  await client.call('upload', { id: '1', photo: btoa('bytes') });
  expect(got).toMatchObject([
    { url: '/v1/pets/a%2Fb%3Fc%23d%20%E7%8C%AB', headers: { 'x-trace': '1,2', 'x-key': 'a-secret-key' } },
    { method: 'PUT', body: JSON.stringify(pet), headers: { 'content-type': 'application/json' } },
    { body: 'id=a%26b&tags=x&tags=y' },
    { body: expect.stringMatching(/name="photo"; filename=.*\r\nbytes\r\n/s) },
  ]);
});

test.each([
  ['query', 'form', true, ['a', 'b,'], '/x?p=a&p=b%2C'],
  ['query', 'form', false, ['a', 'b'], '/x?p=a,b'],
  ['query', 'form', true, { R: 1, G: 2 }, '/x?R=1&G=2'],
  ['query', 'form', false, { R: 1, G: 2 }, '/x?p=R,1,G,2'],
  ['query', 'spaceDelimited', false, ['a', 'b'], '/x?p=a%20b'],
  ['query', 'pipeDelimited', false, ['a', 'b'], '/x?p=a%7Cb'],
  ['query', 'deepObject', true, { R: 1 }, '/x?p%5BR%5D=1'],
  ['path', 'simple', true, { R: 1, G: 2 }, '/x/R=1,G=2'],
  ['path', 'label', true, ['a', 'b'], '/x/.a.b'],
  ['path', 'matrix', false, ['a', 'b'], '/x/;p=a,b'],
  ['path', 'matrix', true, ['a', 'b'], '/x/;p=a;p=b'],
])('a %s parameter in the style %s, explode %s: %j', async (place, style, explode, p, expected) => {
  const { url, got } = await mockApi();
  const paths = {
    [place === 'path' ? '/x/{p}' : '/x']: {
      get: { operationId: 't', parameters: [{ name: 'p', in: place, style, explode }] },
    },
  };
  const file = join(
    folderWith({ 'a.json': JSON.stringify({ openapi: '3.1.0', servers: [{ url }], paths }) }),
    'a.json',
  );
  await (await clientOf(await fromOpenApi(file))).call('t', { p });
  expect(got[0].url).toBe(expected);
});

test('no argument climbs out of the path', async () => {
  const { client, got } = await pets();
  for (const id of ['..', '.', '', '../admin', 'a/../../b', '..\\x', '%2e%2e', '..;'])
    expect((await client.call('pets_get_one', { id })).isError).toBe(true);
  expect(got).toEqual([]);
});

test("credentials stay with their origin, out of errors, and the caller's own are not sent", async () => {
  const other = await mockApi();
  const { client, server, got } = await pets(({ url }, response) => {
    if (url.endsWith('away')) response.writeHead(302, { location: other.url }).end();
    else if (url.endsWith('moved')) response.writeHead(307, { location: 'bad' }).end();
    else response.writeHead(422).end('{"message":"a-secret-key is wrong"}');
  });
  expect((await client.call('pets_get_one', { id: 'away' })).text).toContain('on another host');
  expect(other.got).toEqual([]);
  expect(await client.call('pets_get_one', { id: 'moved' })).toMatchObject({
    isError: true,
    text: 'HTTP 422 Unprocessable Entity\n{"message":"[secret] is wrong"}',
  });
  const raw = await rawClient(await listening(server));
  await raw.request(
    'tools/call',
    { name: 'pets_get_one', arguments: { id: '1' } },
    { headers: { authorization: 'Bearer mine' } },
  );
  expect([got.length, JSON.stringify(got).includes('mine')]).toEqual([4, false]);
});

test('references load nothing from the network or another folder, unless allowed', async () => {
  const remote = await mockApi((_, response) => response.end(PET));
  const folder = folderWith({ 'pet.yaml': PET });
  for (const [ref, allowed] of [
    [`${remote.url}/pet.yaml`, remote.url],
    [join(folder, 'pet.yaml'), folder],
    ['link.yaml'],
  ]) {
    const file = join(folderWith({ 'api.yaml': PETS.replace('parts/pet.yaml', ref) }), 'api.yaml');
    symlinkSync(join(folder, 'pet.yaml'), join(file, '../link.yaml'));
    remote.got.length = 0;
    await expect(fromOpenApi(file, { baseUrl: remote.url })).rejects.toThrow('allowReferences');
    expect(remote.got).toEqual([]);
    if (allowed)
      expect((await fromOpenApi(file, { baseUrl: remote.url, allowReferences: [allowed] })).skipped).toHaveLength(1);
  }
});

test('a document from the web cannot choose where the headers go', async () => {
  const other = await mockApi();
  const { url } = await mockApi((_, response) =>
    response.end(JSON.stringify({ openapi: '3.1.0', servers: [{ url: other.url }] })),
  );
  await expect(fromOpenApi(url, { headers: HEADERS })).rejects.toThrow('pass it as baseUrl');
});

test('a build holds the document', async () => {
  const { url } = await mockApi();
  const cwd = folderWith({
    ...FILES,
    'server.ts': `import { fromOpenApi } from 'tsugite/sources';\nexport default await fromOpenApi('./api.yaml', { baseUrl: '${url}' });`,
  });
  await tsugite(['build', 'server.ts'], { cwd });
  rmSync(join(cwd, 'api.yaml'));
  expect((await tsugite(['call', 'dist/server.cjs', 'put_pets_id', 'id=1', 'name=a'], { cwd })).stdout).toBe(
    '{"ok":true}\n',
  );
});

test("GitHub's API loads whole, is found and called through search, and passes check", async () => {
  const { url, got } = await mockApi();
  const all = await fromOpenApi(GITHUB, { baseUrl: url });
  const operations = Object.values(JSON.parse(readFileSync(GITHUB, 'utf8')).paths).flatMap((item) =>
    Object.values(item).filter(({ operationId }) => operationId),
  );
  const listing = await clientOf(all);
  const { tools } = await listing.listTools();
  expect(tools.length + all.skipped.length).toBe(operations.length);
  expect(all.skipped.length).toBeLessThan(5);
  // Every validator can be made: a call fails on its arguments, or gets through.
  for (const { name } of tools) expect((await listing.call(name)).text).toMatch(/^Invalid arguments|^\{"ok"/);

  const client = await clientOf(await fromOpenApi(GITHUB, { baseUrl: url, search: true }));
  expect(JSON.stringify((await client.listTools()).tools).length).toBeLessThan(1600);
  const found = (await client.call('search_tools', { query: 'create an issue' })).structuredContent.tools;
  expect(found.map(({ name }) => name)).toContain('issues_create');
  await client.call('call_tool', {
    name: 'issues_create',
    arguments: { owner: 'o', repo: 'r', title: '題', labels: ['bug'] },
  });
  await client.call('call_read_only_tool', {
    name: 'issues_list_for_repo',
    arguments: { owner: 'o', repo: 'r', per_page: '5' },
  });
  expect(got.slice(-2)).toMatchObject([
    { method: 'POST', url: '/repos/o/r/issues', body: '{"title":"題","labels":["bug"]}' },
    { method: 'GET', url: '/repos/o/r/issues?per_page=5' },
  ]);
  const checked = await tsugite([
    'check',
    '--',
    process.execPath,
    BIN,
    'run',
    '--openapi',
    GITHUB,
    '--base-url',
    url,
    '--search',
  ]);
  expect(checked).toMatchObject({ code: 0, stdout: expect.stringContaining('3 tools') });
}, 120_000);

test('an int64 that is sent as a string reaches the API with every digit', async () => {
  const { url, got } = await mockApi();
  const id = { type: 'integer', format: 'int64' };
  const requestBody = { content: { 'application/json': { schema: { type: 'object', properties: { parent: id } } } } };
  const put = {
    operationId: 'move',
    parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'integer' } }],
    requestBody,
  };
  const document = JSON.stringify({ openapi: '3.1.0', paths: { '/items/{id}': { put } } });
  const server = await fromOpenApi(join(folderWith({ 'api.json': document }), 'api.json'), { baseUrl: url });
  await (await clientOf(server)).call('move', { id: '1234567890123456789', parent: '9007199254740993' });
  expect(got).toMatchObject([{ url: '/items/1234567890123456789', body: '{"parent":9007199254740993}' }]);
});

test('a key in baseUrl is not shown in a redirect, and an argument of its name is refused', async () => {
  const { url, got } = await mockApi((request, response) =>
    response.writeHead(302, { location: `https://files.example.com${request.url}` }).end(),
  );
  const get = { operationId: 'find', parameters: [{ name: 'api_key', in: 'query', schema: { type: 'string' } }] };
  const document = JSON.stringify({ openapi: '3.1.0', paths: { '/items': { get } } });
  const baseUrl = `${url}?api_key=a%2Fsecret-key`;
  const client = await clientOf(await fromOpenApi(join(folderWith({ 'api.json': document }), 'api.json'), { baseUrl }));
  expect((await client.call('find')).text).toContain('https://files.example.com/items?api_key=[secret],');
  expect([(await client.call('find', { api_key: 'mine' })).isError, got.length]).toEqual([true, 1]);
});
