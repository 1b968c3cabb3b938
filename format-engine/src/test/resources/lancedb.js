// Usage: node lancedb.js HOME OUTPUT_DIRECTORY LOCATION [SETTING=VALUE...] COMMAND [ARGUMENT...]
// Runs one command of LanceDb.java. Batches are saved as Arrow IPC files, untouched by Arrow's JavaScript library.
const { once } = require("events");
const fs = require("fs");
const path = require("path");

const [home, output, location, ...words] = process.argv.slice(2);
const { Connection, Index } = require(path.join(home, "node_modules/@lancedb/lancedb/dist/native.js"));

const commandAt = words.findIndex((word) => !word.includes("="));
const { version, pause, ...storageOptions } = Object.fromEntries(
  words.slice(0, commandAt).map((word) => word.split(/=(.*)/s, 2)),
);

async function open(uri) {
  const connection = await Connection.new(path.dirname(uri), { storageOptions });
  return connection.openTable(path.basename(uri, ".lance"), []);
}

async function table() {
  const opened = await open(location);
  if (version) {
    await opened.checkout(Number(version));
  }
  if (pause) {
    console.log();
    await once(process.stdin, "data");
  }
  return opened;
}

async function save(query) {
  const batches = await query.execute(1024);
  for (let n = 0, batch; (batch = await batches.next()); n++) {
    fs.writeFileSync(path.join(output, n + ".arrow"), batch);
  }
}

async function firstBatch(opened) {
  return (await opened.query().execute(1024)).next();
}

async function filtered(filter) {
  const query = (await table()).query();
  query.onlyIf(filter);
  return query;
}

async function search(column, vector, count) {
  const query = (await table()).vectorSearch(Float32Array.from(JSON.parse(vector)));
  query.column(column);
  query.limit(Number(count));
  return query;
}

const indexTypes = {
  BTREE: () => Index.btree(),
  BITMAP: () => Index.bitmap(),
  LABEL_LIST: () => Index.labelList(),
  FULL_TEXT: () => Index.fts(),
  FM: () => Index.fm(),
  IVF_FLAT: () => Index.ivfFlat("l2", 1),
  IVF_PQ: () => Index.ivfPq("l2", 1, 2),
  IVF_HNSW_SQ: () => Index.hnswSq("l2", 1),
};

const commands = {
  async createTables(fileVersion) {
    const connection = await Connection.new(location, {});
    for (const file of fs.readdirSync(location).filter((name) => name.endsWith(".arrow"))) {
      const name = path.basename(file, ".arrow");
      const rows = fs.readFileSync(path.join(location, file));
      await connection
        .createTable(name, rows, "create", [], { new_table_data_storage_version: fileVersion })
        .catch(() => fs.rmSync(path.join(location, name + ".lance"), { recursive: true, force: true }));
    }
  },
  scan: async () => save((await table()).query()),
  async select(...columns) {
    const query = (await table()).query();
    query.selectColumns(columns);
    await save(query);
  },
  update: async (filter, column, value) => (await table()).update(filter, [[column, value]]),
  async upsertHistory(key, ...files) {
    const connection = await Connection.new(path.dirname(location), {});
    const [first, ...later] = files.map((file) => fs.readFileSync(file));
    const created = await connection.createTable(path.basename(location, ".lance"), first, "create", [], {
      new_table_enable_stable_row_ids: "true",
    });
    for (const rows of later) {
      await created.mergeInsert([key]).whenMatchedUpdateAll().whenNotMatchedInsertAll().execute(rows);
    }
  },
  query: async (filter) => save(await filtered(filter)),
  async queryWithoutIndices(filter) {
    // LanceDB has no switch for scalar indices, but it cannot look into this form.
    const query = await filtered(`abs(CAST((${filter}) AS INT)) = 1`);
    const plan = await query.explainPlan(true);
    if (plan.includes("ScalarIndex")) {
      throw new Error("The query uses an index: " + plan);
    }
    await save(query);
  },
  nearest: async (...what) => save(await search(...what)),
  async nearestWithoutIndices(...what) {
    const query = await search(...what);
    query.bypassVectorIndex();
    await save(query);
  },
  async matches(column, text) {
    const query = (await table()).query();
    query.fullTextSearch({ query: text, columns: [column] });
    await save(query);
  },
  createIndex: async (column, type) => (await table()).createIndex(indexTypes[type](), column, true),
  async indexedRows() {
    const opened = await table();
    const lines = [];
    for (const { name } of await opened.listIndices()) {
      lines.push(`${(await opened.indexStats(name)).numIndexedRows} ${name}\n`);
    }
    fs.writeFileSync(path.join(output, "lines"), lines.join(""));
  },
  optimize: async () => (await table()).optimize(),
  cleanUp: async () => (await table()).optimize(Date.now(), true),
  async appendOwnRows() {
    const opened = await table();
    await opened.add(await firstBatch(opened), "append");
  },
  async startWriteAheadLog(key) {
    const opened = await table();
    await opened.setUnenforcedPrimaryKey([key]);
    await opened.setLsmWriteSpec({ specType: "unsharded" });
  },
  stopWriteAheadLog: async () => (await table()).unsetLsmWriteSpec(),
  async upsertFrom(key, other) {
    const opened = await table();
    const merge = opened.mergeInsert([key]).whenMatchedUpdateAll().whenNotMatchedInsertAll();
    await merge.execute(await firstBatch(await open(other)));
    await opened.closeLsmWriters();
  },
};

commands[words[commandAt]](...words.slice(commandAt + 1)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
