import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { LoopbackServer, type Reply } from './loopback';
import { SERVER_SCRIPT } from './servers';

const ROOT = resolve(__dirname, '../..');

export interface Published {
  readonly manifest: { name: string; version: string; [key: string]: unknown };
  /** Replace either to have the registry serve other bytes, or make another claim. */
  tarball: Buffer;
  dist: Record<string, unknown>;
  readonly integrity: string;
  readonly spec: string;
}

/** An npm registry on loopback, for the real npm. */
export class NpmRegistry extends LoopbackServer {
  static readonly TEST_SERVER = `#!/usr/bin/env node\nimport { pathToFileURL } from 'node:url';\nawait import(pathToFileURL(${JSON.stringify(SERVER_SCRIPT)}));\n`;
  private readonly packages: Published[] = [];

  /** By default its one executable is the test server, which takes its options as the first argument. */
  publish(manifest: Published['manifest'], files: Record<string, string> = {}): Published {
    const whole = { bin: 'cli.mjs', ...manifest };
    return this.add(
      whole,
      tarballOf({ 'package.json': JSON.stringify(whole), 'cli.mjs': NpmRegistry.TEST_SERVER, ...files }),
    );
  }

  /**
   * Serves a published package of this project's lockfile with its dependencies, byte for byte, from the cache that
   * installing the project filled. False when the cache no longer has them.
   */
  mirror(name: string): boolean {
    const cache = execSync('npm config get cache', { encoding: 'utf8' }).trim();
    const locked = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).packages;
    const locate = (from: string, dependency: string): string => {
      const path = `${from && `${from}/`}node_modules/${dependency}`;
      return path in locked || !from
        ? path
        : locate(from.replace(/\/?node_modules\/(@[^/]+\/)?[^/]+$/, ''), dependency);
    };
    const paths = new Set([locate('', name)]);
    for (const path of paths) {
      const { integrity, dependencies, peerDependencies } = locked[path];
      const hex = Buffer.from(integrity.slice('sha512-'.length), 'base64').toString('hex');
      const content = join(cache, '_cacache/content-v2/sha512', hex.slice(0, 2), hex.slice(2, 4), hex.slice(4));
      if (!existsSync(content)) return false;
      this.add(JSON.parse(readFileSync(join(ROOT, path, 'package.json'), 'utf8')), readFileSync(content));
      for (const dependency of Object.keys({ ...dependencies, ...peerDependencies })) {
        if (locate(path, dependency) in locked) paths.add(locate(path, dependency));
      }
    }
    return true;
  }

  /** A user's `.npmrc` that points here. */
  npmrc(cache: string): string {
    return `registry=${this.url}/\ncache=${cache.replaceAll('\\', '/')}\nfetch-retries=0\nnoproxy=127.0.0.1\n`;
  }

  downloads(): string[] {
    return this.requests.map(({ pathname }) => pathname).filter((path) => path.endsWith('.tgz'));
  }

  protected answer({ pathname }: URL): Reply {
    const path = decodeURIComponent(pathname);
    const tarballPath = ({ manifest }: Published) => `/${manifest.name}/-/${manifest.version}.tgz`;
    const download = this.packages.find((each) => tarballPath(each) === path);
    if (download) return { body: download.tarball };
    const versions = this.packages.filter(({ manifest }) => `/${manifest.name}` === path);
    if (versions.length === 0) return { status: 404, body: { error: 'Not found' } };
    const described = versions.map((each) => [
      each.manifest.version,
      { ...each.manifest, dist: { tarball: this.url + tarballPath(each), ...each.dist } },
    ]);
    const latest = versions.at(-1)!.manifest.version;
    return { body: { name: path.slice(1), 'dist-tags': { latest }, versions: Object.fromEntries(described) } };
  }

  private add(manifest: Published['manifest'], tarball: Buffer): Published {
    const integrity = integrityOf(tarball);
    const published = {
      manifest,
      tarball,
      integrity,
      dist: { integrity },
      spec: `${manifest.name}@${manifest.version}`,
    };
    this.packages.push(published);
    return published;
  }
}

export function integrityOf(bytes: Buffer | string, algorithm = 'sha512'): string {
  return `${algorithm}-${createHash(algorithm).update(bytes).digest('base64')}`;
}

export function tarballOf(files: Record<string, string>): Buffer {
  const blocks = Object.entries(files).flatMap(([name, text]) => {
    const body = Buffer.from(text);
    const header = Buffer.alloc(512);
    header.write(`package/${name}`);
    header.write('0000755', 100);
    header.write(body.length.toString(8).padStart(11, '0'), 124);
    header.write(`${' '.repeat(8)}0`, 148);
    header.write('ustar\u000000', 257);
    const checksum = header.reduce((sum, byte) => sum + byte, 0);
    header.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
    return [header, body, Buffer.alloc((512 - (body.length % 512)) % 512)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}
