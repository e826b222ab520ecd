// A host of its own, since V8 compiles a source only once in a process. Arguments: cache, code folder, function.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BytecodeCache } from '../../../src/loading/bytecode';

const [cacheFolder, codeFolder, called] = process.argv.slice(2) as [string, string, string];
const cache = new BytecodeCache(cacheFolder, codeFolder);
const script = cache.compile('code.js', readFileSync(join(codeFolder, 'code.js'), 'utf8'));
const answer = script.runInThisContext()[called]();
const bytecode = { true: 'rejected', false: 'used', undefined: 'none' }[`${script.cachedDataRejected}`];
void cache.save().then(() => console.log(JSON.stringify({ answer, bytecode })));
