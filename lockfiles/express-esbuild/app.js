// Serves TypeScript compiled by esbuild from an express route, and fetches it over loopback.
const http = require("node:http");
const os = require("node:os");
const esbuild = require("esbuild");
const express = require("express");

const app = express();
app.get("/answer.js", (_request, response) => {
  const source = "const answer: number = 6 * 7; console.log(answer);";
  response.send(esbuild.transformSync(source, { loader: "ts", minify: true }).code);
});

const server = app.listen(3000, "127.0.0.1", () => {
  http.get("http://127.0.0.1:3000/answer.js", { agent: false }, (response) => {
    response.on("data", (code) => {
      console.log(`Hello from Node ${process.version} in the microVM "${os.hostname()}"`);
      console.log(`network interfaces: ${Object.keys(os.networkInterfaces()).join(", ")}`);
      console.log(`express served what esbuild ${esbuild.version} compiled: ${String(code).trim()}`);
      server.close();
    });
  });
});
