// Tells VS Code how to start `adb dap`, and replays a trace when its file is opened.

const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");

// Not `adb`, which may be Android's.
const NAME = "adb-timetravel";

function adapter(session) {
  const folder = session.workspaceFolder?.uri;
  const chosen = vscode.workspace.getConfiguration("adb", folder).get("command");
  const installed = folder && [".venv", "venv"].map((it) => path.join(folder.fsPath, it, "bin", NAME)).find(fs.existsSync);
  const [command, ...words] = chosen.length > 0 ? chosen : [installed ?? NAME];
  return new vscode.DebugAdapterExecutable(command, [...words, "dap"], { cwd: folder?.fsPath });
}

// F5 without a launch.json gives an empty configuration.
function complete(folder, configuration) {
  const usual = configuration.type ? {} : { type: "adb", request: "launch", name: "adb", program: "${file}" };
  return { workspace: folder?.uri.fsPath, ...usual, ...configuration };
}

async function replay(given) {
  const trace = given ?? (await vscode.window.showOpenDialog({ filters: { Traces: ["adb", "zip"] } }))?.[0];
  if (trace) {
    const folder = vscode.workspace.getWorkspaceFolder(trace) ?? vscode.workspace.workspaceFolders?.[0];
    const name = path.basename(trace.fsPath);
    await vscode.debug.startDebugging(folder, { type: "adb", request: "launch", name, trace: trace.fsPath });
  }
}

const traceEditor = {
  openCustomDocument: (uri) => ({ uri, dispose() {} }),
  resolveCustomEditor(document, panel) {
    // The debugger is the editor. A panel cannot be closed until it has been resolved.
    replay(document.uri).finally(() => panel.dispose());
  },
};

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("adb", { createDebugAdapterDescriptor: adapter }),
    vscode.debug.registerDebugConfigurationProvider("adb", { resolveDebugConfiguration: complete }),
    vscode.commands.registerCommand("adb.replay", replay),
    vscode.window.registerCustomEditorProvider("adb.trace", traceEditor),
  );
};
