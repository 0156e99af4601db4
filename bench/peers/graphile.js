// `node graphile.js URL WORKERS BATCH` reads lines of seconds, works that long for each, and prints [began, ended, jobs].
const { createInterface } = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { Logger, run, runMigrations } = require("graphile-worker");
const { Pool } = require("pg");

const [url, workers, batch] = [process.argv[2], ...process.argv.slice(3).map(Number)];
// With no job for this long, the queue is empty.
const EMPTY_SECONDS = 0.1;

// A worker fetches its next job while its last is being deleted, and one more connection listens.
const pgPool = new Pool({ connectionString: url, max: 2 * workers + 1, idleTimeoutMillis: 0 });
pgPool.on("error", console.error).on("connect", (client) => client.on("error", console.error));
const logger = new Logger(() => (level, message) => ["error", "warning"].includes(level) && console.error(message));
const batching = batch > 1 ? { localQueue: { size: batch }, completeJobBatchDelay: 0, failJobBatchDelay: 0 } : {};
const options = { pgPool, logger, preset: { worker: { concurrentJobs: workers, ...batching } } };

const now = () => (performance.timeOrigin + performance.now()) / 1000;

async function work(seconds) {
  const jobs = [];
  let began, ended;
  const invoice = (_payload, { job }) => {
    ended = now();
    began ??= ended;
    jobs.push(Number(job.id));
  };
  const runner = await run({ ...options, taskList: { invoice }, parsedCronItems: [], noHandleSignals: true });
  const started = now();
  const goesOn = () => (began ? now() < Math.min(began + seconds, ended + EMPTY_SECONDS) : now() < started + 1);
  while (goesOn()) await sleep(20);
  await runner.stop();
  // Workers do not wait for their deletions.
  while (pgPool.waitingCount || pgPool.idleCount < pgPool.totalCount) await sleep(5);
  return [began ?? 0, ended ?? 0, jobs];
}

async function main() {
  await runMigrations(options);
  console.log("ready");
  for await (const seconds of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await work(Number(seconds))));
  }
  await pgPool.end();
}

main();
