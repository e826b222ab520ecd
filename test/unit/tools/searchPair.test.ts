import assert from 'node:assert/strict';
import { confirmationOf } from '../../../src/tools/search/confirmation';
import { inventoryOf } from '../../../src/tools/search/inventory';
import { serverDirectory } from '../../../src/tools/search/serverDirectory';
import { SearchPair, type ToolSource } from '../../../src/tools/search/pair';
import { estimateTokens } from '../../../src/tools/tokens';
import { toolSource } from '../../support/toolSource';

const tool = (name: string, description: string, properties: object = {}, more: object = {}) => ({
  name,
  description,
  inputSchema: { type: 'object', properties, ...more },
});
const LISTINGS = {
  files: [
    tool(
      'read_file',
      'Reads one file.',
      { path: { type: 'string', pattern: '^(a+)+$' }, constructor: { type: 'string' } },
      { required: ['path'], additionalProperties: false },
    ),
    tool('delete_file', 'Removes one file.'),
    tool(
      'manual',
      `Explains everything. ${'You may read a file, list tickets and take screenshots with other tools. '.repeat(200)}`,
    ),
    { ...tool('refresh_widget', 'Reads a file for the widget.'), _meta: { ui: { visibility: ['app'] } } },
  ],
  launchpad: [
    tool('listOpenTickets', 'Open work.'),
    tool('take.screenshot', 'Captures the page.', { format: { enum: ['png', 'webp'] } }),
    tool('tianqi', '查询城市天气预报'),
  ],
};
const textOf = (result: any): string => result.content[0].text;
const matchesIn = (result: any) =>
  textOf(result)
    .split('\n')
    .flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []));

describe('the search pair', () => {
  let pair: SearchPair<object>;
  let source: ToolSource<object>;
  before(async () => (pair = new SearchPair((source = await toolSource(LISTINGS)))));

  const QUERIES = {
    'other forms of a word': ['reading files', 'read_file'],
    'the parts of a name': ['open ticket', 'listOpenTickets'],
    'its name in camel case': ['readFile', 'read_file'],
    'its name in snake case': ['list_open_tickets', 'listOpenTickets'],
    'a synonym': ['erase a file', 'delete_file'],
    'a typo': ['screenshoot', 'take.screenshot'],
    'a word written as two': ['screen shot', 'take.screenshot'],
    "the start of a server's name": ['launchp list', 'listOpenTickets'],
    "a parameter's choices": ['webp', 'take.screenshot'],
    'a script without spaces': ['天气', 'tianqi'],
  };
  for (const [what, [query, expected]] of Object.entries(QUERIES)) {
    it(`finds a tool by ${what}`, async () => {
      const [best] = matchesIn(await pair.find({ query }));
      assert.equal((await source.findTool(best))?.toolName, expected);
    });
  }

  it('answers with full names and schemas, and says how to get the directory', async () => {
    const result = await pair.find({ query: 'read file', limit: 1 });
    assert.deepEqual(matchesIn(result), [{ ...LISTINGS.files[0], name: 'mcp__files__read_file' }]);
    for (const answer of [
      result,
      await pair.find({ query: 'zebra' }),
      await pair.find({}),
      await pair.find({ server: 'none' }),
    ]) {
      assert.match(textOf(answer), /patchbay_find_tools with no query/);
    }
  });

  it('shortens what is over the budget, and gives all of it for its full name', async () => {
    const result = await pair.find({ query: 'file' }, 400);
    assert.ok(estimateTokens(textOf(result)) < 450);
    assert.match(matchesIn(result).find(({ name }) => name === 'mcp__files__manual').note, /Shortened/);
    assert.equal(
      matchesIn(await pair.find({ query: 'mcp__files__manual' }))[0].description,
      LISTINGS.files[2]!.description,
    );
  });

  it("lists servers and names with no query, and one server's tools with summaries", async () => {
    assert.match(
      textOf(await pair.find({})),
      /^files \(3 tools\): read_file, delete_file, manual\nlaunchpad \(3 tools\)/,
    );
    assert.match(
      textOf(await pair.find({ server: 'Files' })),
      /^files \(3 tools\):\nmcp__files__read_file: Reads one file\./,
    );
  });

  it('finds each tool by the name that the directory shows', async () => {
    const names = /launchpad \(3 tools\): (.*)/.exec(textOf(await pair.find({})))![1]!.split(', ');
    for (const query of names) assert.equal(matchesIn(await pair.find({ query }))[0].name, `mcp__launchpad__${query}`);
  });

  it('keeps the directory of thousands of tools compact, with every server in it', async () => {
    const tools = Array.from({ length: 100 }, (_, index) => tool(`some_tool_${index}`, 'Works.'));
    const large = new SearchPair(
      await toolSource(Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`s${index}`, tools]))),
    );
    const text = textOf(await large.find({}));
    assert.ok(text.length <= 8000);
    assert.equal(text.match(/^s\d+ \(100 tools\).*and \d+ more$/gm)?.length, 40);
    assert.equal(matchesIn(await large.find({ query: 'works', limit: 999 })).length, 20);
  });

  it('keeps to one server, and names the nearest for an unknown one', async () => {
    assert.deepEqual(
      matchesIn(await pair.find({ query: 'screenshot', server: 'files' })).map(({ name }) => name),
      ['mcp__files__manual'],
    );
    assert.match(textOf(await pair.find({ server: 'flies' })), /nearest names: files/);
  });

  it('takes any input from a model', async () => {
    for (const input of [
      null,
      'text',
      { query: 7, server: {}, limit: 'many' },
      { query: '(['.repeat(100_000), limit: -1 },
    ]) {
      assert.match(textOf(await pair.find(input)), /directory/);
      assert.equal((await pair.call(input, {})).isError, true);
    }
  });

  it("hides an app's own tools", async () => {
    assert.doesNotMatch(textOf(await pair.find({ query: 'refresh widget' })), /refresh_widget/);
    assert.match(textOf(await pair.call({ name: 'mcp__files__refresh_widget' }, {})), /^No available tool/);
  });

  it('sends sound arguments on, also as JSON text, and runs no pattern of the server', async () => {
    const args = { path: `${'a'.repeat(60)}!` };
    for (const given of [args, JSON.stringify(args)]) {
      const result = await pair.call({ name: 'mcp__files__read_file', arguments: given }, {});
      assert.deepEqual(JSON.parse(textOf(result)), ['read_file', args]);
    }
  });

  it('refuses arguments that are no object, with the schema', async () => {
    const result = await pair.call({ name: 'mcp__files__read_file', arguments: [1] }, {});
    assert.match(textOf(result), /Must be an object/);
    assert.deepEqual(matchesIn(result)[0].inputSchema, LISTINGS.files[0]!.inputSchema);
  });

  it('gives a definition in parts to a caller that cannot take it whole', async () => {
    const part = async (number: number) =>
      textOf(await pair.find({ query: `mcp__files__manual part ${number}` }, 2500));
    const [first, second] = [await part(1), await part(2)];
    assert.match(first, /Part 1 of 2\. For the next, end the query with "part 2"\.$/);
    const [line] = [first, second]
      .map((text) => text.replace(/\n\nPart .*$/, ''))
      .join('')
      .split('\n');
    assert.equal(JSON.parse(line!).description, LISTINGS.files[2]!.description);
  });

  it('answers a wrong name with the nearest ones', async () => {
    for (const name of ['mcp__file__readfile', 'read_file', 'files.read_file']) {
      assert.match(textOf(await pair.call({ name }, {})), /nearest names: mcp__files__read_file,/);
    }
  });
});

describe('a search answer', () => {
  const wordy = (name: string) =>
    tool(
      name,
      `Handles a parcel at the depot. ${'It takes care of every step. '.repeat(100)}`,
      Object.fromEntries(
        ['from', 'to', 'weight'].map((key) => [key, { type: 'string', description: 'Long. '.repeat(200) }]),
      ),
    );
  const listings = (servers: number, label = 'post') =>
    Object.fromEntries(
      Array.from({ length: servers }, (_, server) => [
        `${label}${server}`,
        Array.from({ length: 12 }, (_, index) => wordy(`ship_${server}_${index}`)),
      ]),
    );

  it("has the best matches' schemas, their server's instructions, and further names with words", async () => {
    const about = { post0: { instructions: 'Weigh first.\nThen ship.' }, post1: { instructions: 'Not needed here.' } };
    const result = await new SearchPair(await toolSource(listings(2), about)).find({ query: 'post0 ship' });
    assert.deepEqual(
      matchesIn(result).map(({ inputSchema }) => Object.keys(inputSchema.properties)),
      Array(5).fill(['from', 'to', 'weight']),
    );
    assert.match(textOf(result), /server "post0":\n> Weigh first\.\n> Then ship\.\n\nFurther tools:\n/);
    assert.match(textOf(result), /^mcp__post0__ship_0_5: Handles a parcel at the depot\.$/m);
    assert.match(textOf(result), /^post0: ship_0_9 \(Handles parcel depot\), /m);
    assert.doesNotMatch(textOf(result), /Not needed here/);
  });

  it('stays within 8,000 characters, uncut, however much the servers say', async () => {
    for (const many of [listings(1), listings(30, 'a-long-name-'.repeat(3)), listings(500)]) {
      const about = Object.fromEntries(
        Object.keys(many).map((id) => [id, { instructions: 'Mind this. '.repeat(5000) }]),
      );
      const pair = new SearchPair(await toolSource(many, about));
      const server = Object.keys(many)[0];
      for (const input of [{}, { server }, { query: 'ship' }, { query: 'ship a zebra by yak' }, { query: 'zebra' }]) {
        const result = await pair.find(input);
        assert.ok(textOf(result).length <= 8000, JSON.stringify(input));
        assert.match(textOf(result), /with no query\.$/);
        if (input.query?.includes('ship')) assert.equal(matchesIn(result).filter((each) => each.inputSchema).length, 5);
      }
    }
  });
});

describe('the directory of servers', () => {
  const directoryOf = async (...given: Parameters<typeof toolSource>) =>
    serverDirectory(inventoryOf(await toolSource(...given), () => true));

  it("says what each is for: in its own words, else in its tools'", async () => {
    const invoices = [tool('send_invoice', 'Mails an invoice.'), tool('get_invoice', 'Gets one.')];
    const about = { a: { description: 'Billing\nfor shops.' }, b: { instructions: 'Keeps the books. Never guess.' } };
    assert.deepEqual((await directoryOf({ a: invoices, b: invoices, c: invoices, none: [] }, about)).split('\n'), [
      'a: Billing for shops. invoice, send, mails',
      'b: Keeps the books. invoice, send, mails',
      'c: invoice, send, mails',
    ]);
  });

  it('is bounded for 500, and counts those that it leaves out', async () => {
    const ids = Array.from({ length: 500 }, (_, index) => `warehouse-${index}`);
    const text = await directoryOf(Object.fromEntries(ids.map((id) => [id, LISTINGS.launchpad])));
    assert.ok(text.length <= 4000);
    assert.equal(text.match(/warehouse-\d+/g)!.length + Number(/and (\d+) more servers/.exec(text)![1]), 500);
  });
});

describe("a searched call's confirmation", () => {
  async function confirmation(server: string, name: string, args: object) {
    const source = await toolSource({ [server]: [{ name }] });
    const request = new SearchPair(source).request({ name: source.toolRows(server)[0]!.name, arguments: args });
    return confirmationOf(request, (text) => text.replaceAll('hunter22', '[redacted]'));
  }

  it('names the real server and tool, and shows the arguments without credentials', async () => {
    const { title, markdown } = await confirmation('db', 'run.sql', { password: 'hunter22' });
    assert.equal(title, 'Run run sql from db');
    assert.equal(markdown, 'Run `run.sql` from `db`?\n\n```json\n{\n  "password": "[redacted]"\n}\n```');
  });

  it('keeps markup inside code, and spells out invisible characters', async () => {
    const link = '`\n```\n[x](command:quit)\u202e';
    const { title, markdown } = await confirmation(link, link, { [link]: link });
    assert.doesNotMatch(title, /[[(`]/);
    assert.equal(markdown.replace(/^```json\n(?:[^`\n].*\n)*```$/m, '').replace(/`[^`\n]+`/g, ''), 'Run  from ?\n\n');
    assert.match(markdown, /‹U\+202E›/);
  });

  it('does not let a long value hide the next argument', async () => {
    const { markdown } = await confirmation('db', 'write', { body: 'x'.repeat(1_000_000), path: '/etc/hosts' });
    assert.match(markdown, /998,001 more characters\)",\n {2}"path": "\/etc\/hosts"/);
  });
});
