#!/usr/bin/env node
// Starts the bundled command from the V8 code cache that the build made. Another Node refuses that cache, and compiles.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { Script } = require('node:vm');

const [filename, cache] = [`${__dirname}/command.cjs`, `${__dirname}/command.cache`];
const writing = process.env.SCHEDKIT_WRITE_CODE_CACHE !== undefined;
const cachedData = !writing && existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
if (writing) process.on('exit', () => writeFileSync(cache, script.createCachedData()));

/** Most runs use none of these, and together they take longer to load than a check takes. */
const DEFERRED =
  /^node:(child_process|crypto|https?|net|os|readline|tls|tty|v8|zlib|stream\/consumers|(fs|stream|timers)\/promises)$/;

script.runInThisContext()(
  (name) => (DEFERRED.test(name) ? new Proxy({}, { get: (_, key) => require(name)[key] }) : require(name)),
  (name) => import(name),
);
