import assert from 'node:assert/strict';
import { ResourceRoutes } from '../../../src/agents/resourceRoutes';
import { argumentsOf, expandTemplate, fitsTemplate } from '../../../src/gateway/browsing/uriTemplate';

describe('a resource template', () => {
  const CASES: [string, Record<string, string>, string][] = [
    ['map://{x,y}', { x: 'a b', y: 'c/d' }, 'map://a%20b,c%2Fd'],
    ['doc://a{;v}', { v: '2' }, 'doc://a;v=2'],
    ['doc://a{;v}{?q,page}', { v: '', q: '', page: '3' }, 'doc://a?page=3'],
    ['user://{name:3}/{name}', { name: 'Grace' }, 'user://Gra/Grace'],
    ['user://{name:1}', { name: '😀😀' }, 'user://%F0%9F%98%80'],
    ['file:///{+path}', { path: 'my%20files/a b' }, 'file:///my%20files/a%20b'],
    ['file://root{/path*}', { path: '/a/b c' }, 'file://root/a/b%20c'],
    ['file://root{/path*}', { path: 'a\r\nb\n' }, 'file://root/a/b'],
    ['db://rows{?tag*}', { tag: 'a\nb' }, 'db://rows?tag=a&tag=b'],
    ['db://rows{?where*}', { where: 'a=1\nb=x=y' }, 'db://rows?a=1&b=x%3Dy'],
    ['doc://a{.type}{#part}', { type: 'md', part: 'b/c' }, 'doc://a.md#b/c'],
    ['note://{text}', { text: 'a\nb%20' }, 'note://a%0Ab%2520'],
    ['user://{user-id}{?constructor, b}', { 'user-id': '7', b: '1' }, 'user://7?b=1'],
  ];
  for (const [template, values, uri] of CASES) {
    it(`${template} expands to ${uri}`, () => assert.equal(expandTemplate(template, values), uri));
  }

  it('asks for each variable once, by its bare name, and needs only those that would leave a gap', () => {
    const asked = argumentsOf('a://{x,y}/{name:3}/{+name}{/path*}{;v}{?q}');
    assert.deepEqual(
      asked.map(({ name, required }) => (required ? name : `${name}?`)),
      ['x', 'y', 'name', 'path?', 'v?', 'q?'],
    );
    assert.match(asked[3]!.description!, /A path/);
  });

  it('is refused when it is broken', () => {
    for (const template of ['a://{x', 'a://x}', 'a://{}', 'a://{x:0}', 'a://{x:3*}', 'a://{=x}']) {
      assert.deepEqual(argumentsOf(template), []);
      assert.throws(() => expandTemplate(template, { x: '1' }), /does not follow RFC 6570/);
      assert.equal(fitsTemplate(template, 'a://1'), false);
    }
  });

  it("leads an agent's read to the server whose template fits, among several with one beginning", async () => {
    const templates = { rows: 'db://{table}/rows{?limit}', cells: 'db://{x,y}/cell{;v}', files: 'db://files{/path*}' };
    const servers = Object.keys(templates).map((key): any => ({ key, label: key }));
    const routes = new ResourceRoutes(
      () => servers,
      async (kind): Promise<any> =>
        Object.values(templates).map((uriTemplate, index) => ({
          server: servers[index],
          items: kind === 'resources' ? [] : [{ uriTemplate }],
        })),
    );
    const ownerOf = async (uri: string) => (await routes.find(uri)).key;
    assert.equal(await ownerOf('db://users/rows?limit=3'), 'rows');
    assert.equal(await ownerOf('db://1,2/cell;v=3'), 'cells');
    assert.equal(await ownerOf('db://files/a/b%20c'), 'files');
    await assert.rejects(ownerOf('db://100%/other'), /More than one server/);
  });
});
