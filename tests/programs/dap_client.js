// Drives `adb dap` with the client of @vscode/debugadapter-testsupport, and prints what it sees as JSON.
// The arguments are the interpreter, a configuration as JSON, a script and a line of it.

const { DebugClient } = require("@vscode/debugadapter-testsupport");

async function main(python, configuration, path, line) {
  // It gives the runtime one argument, so that is a script which starts `adb dap`.
  const client = new DebugClient(python, process.env.ADAPTER, "adb");
  client.defaultTimeout = 120_000;
  await client.start();
  const stopped = client.waitForEvent("stopped");
  await client.hitBreakpoint(JSON.parse(configuration), { path, line: Number(line) });
  const { threadId } = (await stopped).body;
  const seen = [];
  for (const move of ["nextRequest", "stepBackRequest", "continueRequest", "reverseContinueRequest"]) {
    const [{ body }] = await Promise.all([client.waitForEvent("stopped"), client[move]({ threadId })]);
    const [top] = (await client.stackTraceRequest({ threadId: body.threadId })).body.stackFrames;
    const [locals] = (await client.scopesRequest({ frameId: top.id })).body.scopes;
    const { variables } = (await client.variablesRequest(locals)).body;
    seen.push([body.reason, top.line, variables.find(({ name }) => name === "total").value]);
  }
  await client.stop();
  console.log(JSON.stringify(seen));
}

main(...process.argv.slice(2));
