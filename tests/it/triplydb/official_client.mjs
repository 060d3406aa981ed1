// Drives the stand-in with Triply's own client. Its argument is the loopback URL.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import App from "@triply/triplydb";

const url = process.argv[2];
assert.match(url, /^http:\/\/127\.0\.0\.1:\d+$/);
const app = App.get({ url, token: process.env.TRIPLYDB_TOKEN });

const account = await app.getAccount();
const lines = (text) => text.toString().split("\n").filter(Boolean).sort();
const file = (name, content) => (writeFileSync(name, content), name);
const counts = async (dataset) => {
  const infos = await Promise.all((await dataset.getGraphs().toArray()).map((graph) => graph.getInfo()));
  return Object.fromEntries(infos.map((graph) => [graph.graphName, graph.numberOfStatements]));
};

// What rdfship published.
const published = await account.getDataset("from-rdfship");
assert.equal((await published.getInfo()).accessLevel, "private");
await published.graphsToFile("published.nq.gz");
assert.deepEqual(lines(gunzipSync(readFileSync("published.nq.gz"))), lines(readFileSync("dump.nq")));

// Jobs, in each of the three modes.
const dataset = await account.addDataset("official", { accessLevel: "public", description: "By the client" });
const quads = ["a", "b", "c", "d"].map((name) => `<urn:s> <urn:p> "1" <urn:${name}> .\n`);
await dataset.importFromFiles([file("four.nq.gz", gzipSync(quads.join("")))]);
const [one, two] = [1, 2].map((n) => file(`${n}.ttl`, `<urn:s> <urn:p> "${n}", "both" .`));
await dataset.importFromFiles([one, two], { defaultGraphName: "urn:a", mergeGraphs: true });
await dataset.importFromFiles([two], { defaultGraphName: "urn:b", overwriteAll: true });
await dataset.importFromFiles([two], { defaultGraphName: "urn:c" });
await dataset.deleteGraph("urn:d");
assert.deepEqual(await counts(dataset), { "urn:a": 3, "urn:b": 2, "urn:c": 1, "urn:c-1": 2 });
await assert.rejects(dataset.importFromFiles([file("bad.nt", "<urn:s> .")]), /Failed to index/);
await (await dataset.getGraph("urn:c")).toFile("c.nt");
assert.deepEqual(lines(readFileSync("c.nt")), ['<urn:s> <urn:p> "1" .']);

// An asset of two chunks, and a second version.
const big = randomBytes(6 << 20);
const asset = await dataset.uploadAsset(file("big.bin", big), { name: "data.bin" });
await asset.addVersion(file("small.bin", "small"));
await (await dataset.getAsset("data.bin")).toFile("first.bin", 0);
assert.ok(readFileSync("first.bin").equals(big));

await dataset.addPrefixes({ ex: "https://example.org/" });
assert.equal((await dataset.getPrefixes()).ex, "https://example.org/");
await dataset.setAvatar(file("avatar.png", "picture"));

const service = await dataset.addService("sparql", { type: "virtuoso" });
await dataset.importFromFiles([one], { defaultGraphName: "urn:e" });
assert.equal(await service.isUpToDate(), false);
await service.update();
assert.equal(await service.isUpToDate(), true);

const query = await account.addQuery("all", { dataset, queryString: "ask {}", serviceType: "speedy" });
await query.addVersion({ queryString: "select * { ?s ?p ?o }" });
assert.equal(await (await (await account.getQuery("all")).useVersion(1)).getString(), "ask {}");
const content = [
  { type: "paragraph", paragraph: "Hello" },
  { type: "query", query: (await query.getInfo()).id, queryVersion: 1 },
];
const story = await account.addStory("tour", { content });
assert.equal((await story.getContent())[1].query.slug, "all");
