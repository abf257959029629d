// An editor's sessions with bin/playhead, end to end. The hosts are local, and write only in a temporary directory.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');
const { DebugClient } = require('@vscode/debugadapter-testsupport');

const playhead = path.resolve(process.env.PLAYHEAD ?? path.join(__dirname, '../../bin/playhead'));

const files = {
  hosts: '[web]\nweb1\nweb2\n[lb]\nlb1\n[all:vars]\nansible_connection=local\n',
  'site.yml': `- hosts: web
  gather_facts: false
  strategy: "{{ how | default('linear') }}"
  vars: {db_password: hidden-value, app: {port: 80}}
  tasks:
    - name: Drain
      command: echo drained {{ inventory_hostname }}
      delegate_to: lb1
    - name: Guarded
      block:
        - include_role: {name: app}
    - name: Check
      assert: {that: app.port != 80 or inventory_hostname == 'web1'}
`,
  'roles/app/tasks/main.yml': `- name: Each
  debug: {msg: "{{ item }}"}
  loop: [x, y]
- name: Last
  ping:
`,
};

async function session(t) {
  const cwd = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'playhead-dap-')));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), text);
  }
  const env = { PATH: process.env.PATH, HOME: cwd };
  const editor = new DebugClient(playhead, 'dap', 'playhead', { env });
  editor.defaultTimeout = 60_000;
  let output = '';
  editor.on('output', (e) => (output += e.body.output));
  await editor.start();
  t.after(async () => {
    await editor.stop();
    // The run may still be finishing its recording. Unlike rmSync, each retry lists the directory again.
    await fs.promises.rm(cwd, { recursive: true, force: true, maxRetries: 20 });
  });
  const s = {
    editor,
    cwd,
    output: () => output,
    playhead: (args, input) => execFileSync(playhead, args, { cwd, env, input, encoding: 'utf8', stdio: 'pipe' }),
    // until sends a request, and gives the event that follows.
    until: async (name, request) => (await Promise.all([editor.waitForEvent(name), request()]))[0].body,
    breakAt: async (file, ...breakpoints) =>
      (await editor.setBreakpointsRequest({ source: { path: path.join(cwd, file) }, breakpoints })).body.breakpoints,
    launch: (more = {}, ...args) => s.until('initialized', () => editor.launch({ args: ['-i', 'hosts', 'site.yml', ...args], cwd, ...more })),
    frames: async (threadId) => (await editor.stackTraceRequest({ threadId })).body.stackFrames,
    top: async (threadId) => (await s.frames(threadId))[0],
    expand: async (variablesReference) =>
      Object.fromEntries((await editor.variablesRequest({ variablesReference })).body.variables.map((v) => [v.name, v])),
    scope: async (frameId, name) => (await editor.scopesRequest({ frameId })).body.scopes.find((scope) => scope.name === name).variablesReference,
    evaluate: async (frameId, expression, context) => (await editor.evaluateRequest({ frameId, expression, context })).body.result,
  };
  return s;
}

test('a breakpoint on the first task shows hosts, routes and masked variables', async (t) => {
  const s = await session(t);
  await s.launch();
  const [hit, miss, slip] = await s.breakAt('site.yml', { line: 7 }, { line: 2 + 97 }, { line: 12, condition: 'hots == "a"' });
  assert.deepEqual([hit.verified, miss.verified, slip.verified], [true, false, false]);
  assert.match(slip.message, /did you mean 'host'/);
  const stop = await s.until('stopped', () => s.editor.configurationDoneRequest());
  assert.deepEqual([stop.reason, stop.hitBreakpointIds], ['breakpoint', [hit.id]]);
  assert.deepEqual((await s.editor.threadsRequest()).body.threads.map((thread) => thread.name), ['web1 → lb1', 'web2 → lb1']);

  const frame = await s.top(stop.threadId);
  assert.deepEqual([frame.name, frame.line, frame.source.path], ['Drain', 6, path.join(s.cwd, 'site.yml')]);
  assert.equal((await s.expand(await s.scope(frame.id, 'Arguments')))._raw_params.value, '"echo drained web1"');
  assert.equal((await s.expand(await s.scope(frame.id, 'Route')))['Runs on'].value, 'lb1');
  const variables = await s.expand(await s.scope(frame.id, 'Variables'));
  assert.equal(variables.app.type, 'play vars, site.yml:4');
  assert.equal((await s.expand(variables.app.variablesReference)).port.value, '80');
  assert.equal(await s.evaluate(frame.id, 'app.port + 1', 'watch'), '81');
  for (const shown of [variables.db_password.value, await s.evaluate(frame.id, 'db_password', 'hover'), await s.evaluate(frame.id, 'db_password | upper', 'repl')]) {
    assert.equal(shown, '"********"');
  }
  await assert.rejects(s.evaluate(frame.id, 'print db_password', 'hover'));
  assert.equal(await s.evaluate(frame.id, 'print db_password', 'repl'), 'hidden-value');
  assert.equal((await s.until('exited', () => s.editor.continueRequest({ threadId: stop.threadId }))).exitCode, 2);
  assert.match(s.output(), /web1 \| drained web1\n/);
  assert.doesNotMatch(s.output(), /hidden-value/);
});

for (const how of ['linear', 'free']) {
  test(`stepping goes into a role and its loop, and out again, under ${how}`, async (t) => {
    const s = await session(t);
    await s.launch({ stopOnEntry: true }, '--limit', 'web1', '-e', `how=${how}`);
    const { reason, threadId } = await s.until('stopped', () => s.editor.configurationDoneRequest());
    assert.equal(reason, 'entry');
    const names = async (request) => {
      assert.equal((await s.until('stopped', () => s.editor[request]({ threadId }))).reason, 'step');
      return (await s.frames(threadId)).map((frame) => frame.name);
    };
    assert.equal((await names('nextRequest'))[0], 'include_role : app');
    assert.deepEqual(await names('stepInRequest'), ['app : Each (item=x)', 'role app', 'include include_role : app', 'block Guarded', 'play web']);
    assert.equal((await names('stepInRequest'))[0], 'app : Each (item=y)');
    assert.deepEqual(await names('stepOutRequest'), ['Check', 'play web']);
    assert.equal((await s.until('exited', () => s.editor.terminateRequest({}))).exitCode, 99);
  });
}

test('a condition stops at one item, and a failure is mended and retried', async (t) => {
  const s = await session(t);
  await s.launch();
  await s.breakAt('roles/app/tasks/main.yml', { line: 2, condition: 'item == "y" && host == "web2"' });
  await s.editor.setExceptionBreakpointsRequest({ filters: ['failed', 'hazard'] });
  const { threadId } = await s.until('stopped', () => s.editor.configurationDoneRequest());
  assert.equal(await s.evaluate((await s.top(threadId)).id, '[inventory_hostname, item]', 'repl'), '["web2", "y"]');

  assert.equal((await s.until('stopped', () => s.editor.continueRequest({ threadId }))).reason, 'exception');
  assert.equal((await s.editor.exceptionInfoRequest({ threadId })).body.description, 'Assertion failed');
  const frameId = (await s.top(threadId)).id;
  assert.equal((await s.expand(await s.scope(frameId, 'Result'))).evaluated_to.value, 'false');
  const { app } = await s.expand(await s.scope(frameId, 'Variables'));
  assert.equal((await s.editor.setVariableRequest({ variablesReference: app.variablesReference, name: 'port', value: '8080' })).body.value, '8080');
  assert.equal((await s.until('stopped', () => s.editor.restartFrameRequest({ frameId }))).reason, 'step');
  assert.equal((await s.until('exited', () => s.editor.continueRequest({ threadId }))).exitCode, 0);
});

test('the editor shares a run with another client', async (t) => {
  const s = await session(t);
  const run = Number(s.playhead(['run', '-i', 'hosts', 'site.yml', '--detach', '--break', 'failed']));
  await s.editor.initializeRequest();
  await s.until('initialized', () => s.editor.attachRequest({ run }));
  assert.equal((await s.until('stopped', () => s.editor.configurationDoneRequest())).reason, 'exception');
  const [, exited] = await Promise.all([s.editor.waitForEvent('continued'), s.until('exited', () => s.playhead(['attach', '--commands', '-'], 'ignore\n'))]);
  assert.equal(exited.exitCode, 0);
});

test('what cannot be done is refused with its cause', async (t) => {
  const s = await session(t);
  await assert.rejects(s.editor.launch({ cwd: s.cwd }), /needs "args"/);
  await assert.rejects(s.editor.launchRequest({ args: ['--froks', '2', 'site.yml'], cwd: s.cwd }), /unknown flag: --froks/);
  await assert.rejects(s.editor.attachRequest({ run: 99 }), /run 99 is not going on/);
  await assert.rejects(s.editor.customRequest('rewind', {}), /rewind/);
  assert.equal((await s.until('exited', () => s.editor.launchRequest({ args: ['missing.yml'], cwd: s.cwd }))).exitCode, 1);
  assert.match(s.output(), /there is no playbook missing.yml/);
});
