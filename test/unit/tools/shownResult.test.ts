import assert from 'node:assert/strict';
import { parseExact } from '../../../src/contracts/exactJson';
import { toModelResult } from '../../../src/tools/results';
import { showResult } from '../../../src/tools/shownResult';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>';
const base64 = (text: string) => Buffer.from(text).toString('base64');
const image = (data = PIXEL, mimeType = 'image/png') => ({ type: 'image', data, mimeType });
const blocksOf = (...content: unknown[]): any[] => [...showResult({ content } as never).blocks];
const tablesOf = (structuredContent: unknown) => showResult({ content: [], structuredContent } as never).tables;

describe("a result's images, for a person", () => {
  it('are all there, with a note on just those that a model does not get', () => {
    const content = [image(base64(SVG), 'image/svg+xml'), ...Array(6).fill(image())];
    const notes = blocksOf(...content).map(({ kind, note }) => (kind === 'image' ? note?.slice(0, 35) : kind));
    const past = 'A model does not get this image: a ';
    assert.deepEqual(notes, ['A model does not get this image, on', ...Array(4).fill(undefined), past, past]);
    const forModel = toModelResult({ content }, { server: 's', tool: 't' });
    assert.equal(forModel.content.filter(({ type }) => type === 'image').length, 4);
  });

  it('include an SVG however it is sent', () => {
    const late = `<!--${' '.repeat(600)}-->${SVG}`;
    const resource = (body: object) => ({
      type: 'resource',
      resource: { uri: 'a:b', mimeType: 'image/svg+xml', ...body },
    });
    for (const [block, source] of [
      [image(base64(SVG), 'image/png'), SVG],
      [image(SVG, 'image/svg+xml'), SVG],
      [image(base64(late), 'IMAGE/SVG+XML; charset=utf-8'), late],
      [resource({ blob: base64(SVG) }), SVG],
      [resource({ text: SVG }), SVG],
    ] as const)
      assert.equal(blocksOf(block)[0].url, `data:image/svg+xml;base64,${base64(source)}`);
    assert.match(blocksOf(resource({ text: SVG }))[0].note, /its source/);
  });

  it('leave out what no page can draw, and what is no image', () => {
    const page = { type: 'resource', resource: { uri: 'a:b', mimeType: 'text/html', blob: base64(`<p>${SVG}</p>`) } };
    for (const block of [
      image(PIXEL.slice(0, 60)),
      image(base64('II*\0....'), 'image/tiff'),
      image(base64('<p>'), 'text/html'),
      page,
    ])
      assert.match(blocksOf(block)[0].text, /left out/);
  });

  it('end somewhere, with a notice', () => {
    const blocks = blocksOf(...Array(2000).fill(image()));
    assert.equal(blocks.filter(({ kind }) => kind === 'image').length, 500);
    assert.match(blocks.at(-1).text, /1,500 images/);
  });
});

describe("a result's tables", () => {
  it('are its lists of objects or lists, with every cell as text', () => {
    const data = parseExact(
      '{"tags":["a"],"page":{"rows":[{"id":1851234567890123457,"constructor":null},{"id":"x","at":{"a":[1]}}]},"grid":[[1,2]]}',
    );
    assert.deepEqual(tablesOf(data), [
      { path: 'grid', columns: ['0', '1'], rows: [['1', '2']], totalColumns: 2, totalRows: 1 },
      {
        path: 'page.rows',
        columns: ['id', 'constructor', 'at'],
        rows: [
          ['1851234567890123457', 'null', null],
          ['x', null, '{"a":[1]}'],
        ],
        totalColumns: 3,
        totalRows: 2,
      },
    ]);
  });

  it('come from text that is JSON where there is no structured content', () => {
    const tablesIn = (text: string) => showResult({ content: [{ type: 'text', text }] }).tables;
    assert.deepEqual(tablesIn('[{"a":1}]')[0]?.rows, [['1']]);
    assert.deepEqual(tablesIn('[a link](x)'), []);
    assert.equal(tablesIn(`[{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}]`).length, 1);
  });

  it('are bounded, and know what they leave out', () => {
    const wide = Object.fromEntries(Array.from({ length: 100 }, (_item, at) => [`c${at}`, 'x'.repeat(1000)]));
    const [narrow, broad] = tablesOf({ a: Array(50_000).fill({ id: 1 }), b: Array(500).fill(wide) });
    assert.deepEqual([narrow!.rows.length, narrow!.totalRows], [1000, 50_000]);
    assert.deepEqual([broad!.columns.length, broad!.totalColumns], [40, 100]);
    assert.ok(JSON.stringify(broad).length < 400_000);
  });
});
