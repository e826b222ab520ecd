import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ShownTable } from '../../src/contracts/messages/tools';
import { count, revealInvisible } from '../../src/contracts/text';
import { Select, ShowMore } from '../ui';

const PAGE = 50;

export function ResultTables({ tables }: { readonly tables: readonly ShownTable[] }): JSX.Element | null {
  const [path, setPath] = useState<string>();
  const table = tables.find((each) => each.path === path) ?? tables[0];
  if (!table) return null;
  const options = tables.map((each) => ({ value: each.path, label: revealInvisible(each.path) }));
  return (
    <>
      {tables.length > 1 && <Select label="List" hideLabel value={table.path} options={options} onChange={setPath} />}
      <Table key={table.path} table={table} />
    </>
  );
}

function Table({ table: { path, columns, rows, totalColumns, totalRows } }: { table: ShownTable }): JSX.Element {
  const [shown, setShown] = useState(PAGE);
  const label = path ? `Rows of ${revealInvisible(path)}` : 'Rows';
  const part = (amount: number, total: number, noun: string): string =>
    amount < total ? `the first ${amount.toLocaleString('en-US')} of ${count(total, noun)}` : count(total, noun);
  const isCut = rows.length < totalRows || columns.length < totalColumns;
  return (
    <>
      <p class="small muted">
        {revealInvisible(path) || 'The result'}: {part(rows.length, totalRows, 'row')},{' '}
        {part(columns.length, totalColumns, 'column')}.{isCut && ' Open Whole Result has the rest.'}
      </p>
      <div class="result-table" role="group" aria-label={label} tabIndex={0}>
        <table aria-label={label}>
          <thead>
            <tr>
              <th scope="col">#</th>
              {columns.map((column, index) => (
                <th key={index} scope="col">
                  <div>{revealInvisible(column) || '""'}</div>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, shown).map((row, number) => (
              <tr key={number}>
                <th scope="row">
                  <div>{number}</div>
                </th>
                {row.map((cell, index) => (
                  <td key={index}>{cell !== null && <div>{revealInvisible(cell)}</div>}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <ShowMore remaining={rows.length - shown} onClick={() => setShown(shown + PAGE)} />
    </>
  );
}
