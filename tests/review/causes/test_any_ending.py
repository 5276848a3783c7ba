"""How agents, sandboxes and harnesses that no table lists show that a run stopped."""

import json

import pytest

from parsers.formats.exits import read_exit
from parsers.formats.limit_words import limit_in
from parsers.formats.summaries import summaries
from parsers.model import AgentExit
from review.prose.claims import admission_in, announces_more
from review.report.ending import ending_blocks
from tests.build import atif_file, review_of
from tests.losses import lost_trial, pytest_output, raised, wrong


def ran(command, output="ok", tool="shell", **more):
    call = {"tool_call_id": command, "function_name": tool, "arguments": {"command": command, **more}}
    results = [] if output is None else [{"source_call_id": command, "content": output}]
    return {"source": "agent", "tool_calls": [call], "observation": {"results": results}}


def said(words, source="agent", **more):
    return {"source": source, "message": words, **more}


def each_of(table):
    return [words.strip() for words in table.split("|")]


WORK = [ran("ls"), ran("cat a.py"), ran("make")]


def stopped(tmp_path, *steps, log="", metadata=None, document=None, **fields):
    fields = {"stdout": pytest_output(wrong()), "files": {"agent/loom.log": log}, **fields}
    if metadata:
        fields["agent_result"] = {"metadata": metadata}
    folder = lost_trial(tmp_path / "job/tally__1", **fields)
    atif_file(folder / "agent/trajectory.json", *WORK, *steps, **{"agent": {"name": "loom"}, **(document or {})})
    return review_of(folder)


@pytest.mark.parametrize(
    "words",
    each_of("""
    round budget spent (10/10), halting|cycle cap hit|StepBudgetExhausted|maxTurnsReached|max-iterations-exceeded
    |turn allowance used up|Too many steps|used all 30 turns without finishing|did not finish within 25 steps
    |0 turns remaining|iteration ceiling (50) reached|loop limit: 20/20, stopping|out_of_steps|TURN_LIMIT
    |halted on step cap|tool-call budget depleted|Stopped after 40 turns (limit)|spend cap of $2 reached|over budget
    |spent $2.04 of $2.00; stopping
    |steps exhausted|hit max_num_turns|The agent has run out of moves"""),
)
def test_a_limit_in_any_words(words):
    assert limit_in(words)


@pytest.mark.parametrize(
    "words",
    each_of("""
    round 10/10|round budget: 10|step budget 50% spent|time budget spent|rate limit hit|max_turns=30|3 turns left
    |request limit reached|turn limit almost reached|solver hit max iterations|finished in 12 steps|used 12 steps of 30
    |step limit not reached|max retries exceeded|stopped after 12 steps|budget: $5, spent $1|too many open files
    |max_steps_reached: false|the loop ended|step 4 spent 3s"""),
)
def test_words_that_are_no_limit(words):
    assert not limit_in(words)


@pytest.mark.parametrize(
    "words",
    each_of("""
    I'm stopping here: none of the archives has been recovered.|The migration itself remains undone.
    |Unfortunately the leak is not fixed.|No rows were restored, and out.csv holds only the header.
    |The build still fails. I have to stop here.|This is as far as I can get; the parser still crashes.
    |I left a placeholder in answer.txt. Someone with the key needs to redo it.
    |Status: incomplete.|I gave up on the proof.
    |I couldn't work out the cipher.|I tried four approaches but couldn't get it to link.|The goal was not achieved.
    |Sorry, the deadlock remains unresolved.|I recovered nothing. You would need the original disk.|Not solved.
    |The bug persists despite my changes. Handing this back.|I am abandoning the attempt.|This is beyond what I can do.
    |I have no working solution, sorry.|What you asked for is not done.|The two tests still fail and I can't see why.
    |I never managed to decrypt it.|I did not get this working.|I've hit a wall.|I wasn't able to identify the key.
    |I lack the credentials, so the report has not been generated."""),
)
def test_an_admission_in_any_words(words):
    assert admission_in(words)


@pytest.mark.parametrize(
    "words",
    each_of("""
    I couldn't run the tests, as pytest is not installed.|Added the flag. Windows support is not implemented.
    |The task is complete. One flaky test still fails, unfortunately.|I'll stop here, since everything is in place.
    |Two unrelated tests still fail. You would need a database for them.|No changes were needed in main.py.
    |The stub is replaced by a real client.|It was not working because of a typo, which I fixed.
    |Sorry for the delay: the report is in out.md.|If it still fails, you will need to clear the cache.
    |Unfortunately I could not verify it on a GPU.|The client gives up after three tries.|Unresolved names now raise.
    |Incomplete rows are skipped.|You will need to restart nginx.
    |No errors were produced. You will need to log in again.
    |Invalid input still fails with a 400.|The lock is not fixed to one thread.
    |I left the old API alone.
    |Fixed the bug. I couldn't get the linter to run.|This is not done automatically, so run make first.
    |Wrote the script. I could not determine the timezone, so UTC is assumed.
    |Implemented retry. IPv6 is not implemented; you would need to add it.
    |At first nothing was recovered, sorry; carving then found all three."""),
)
def test_a_caveat_is_no_admission(words):
    assert not admission_in(words)


def event(**fields):
    return json.dumps(fields)


DOWN = {"stdout": "", "reward": None}
ENDINGS = {
    "out-of-turns": [
        {"log": "INFO loop round 3/3\nWARN loop round budget spent (3/3), halting"},
        {"log": event(event="step_limit", steps=3)},
        {"log": event(type="run.end", message="Turn cap hit")},
        {"metadata": {"halt": "round_budget_spent"}},
        {"metadata": {"hit_max_turns": True}},
        {"metadata": {"loop": {"verdict": "MaxCyclesExceeded"}}},
        {"metadata": {"max_rounds": 3}},
        {"options": {"round_budget": 3}},
        {"options": {"maxToolCalls": "3"}},
        {"steps": [said("Turn allowance used up.", "system")]},
        {"steps": [said("You have run out of steps.", "user")]},
        raised("StepCapHit", ""),
    ],
    "provider-error": [
        {"log": "E0102 10:00:01.1 client.go:88] completion: upstream answered 503, no attempts left"},
        {"log": 'time=10:00 level=error msg="chat request" status=429 attempts=6'},
        {"log": "[brain] gateway says: account suspended (402)\n[loom] exiting"},
        {"log": "inference backend: connection refused\nloom: stopping"},
        {"log": event(level="error", msg="generate", http_status=529)},
        {"metadata": {"end": "llm_unavailable"}},
        {"metadata": {"exit_reason": "context_full"}},
        {"steps": [said("Upstream 502 from the gateway; ending the session.", "system")]},
        {"steps": [said("The conversation no longer fits the model's window (201k > 200k tokens).", "system")]},
        raised("BrainUnavailable", "chat endpoint answered 503 six times"),
        raised("CompletionFailed", "monthly spending limit of the organization reached"),
        raised("RuntimeError", "request had 140000 tokens, but the model takes 131072"),
        raised("ModerationBlocked", "the prompt was flagged"),
    ],
    "sandbox-lost": [
        raised("MicroVMGone", "firecracker process exited") | DOWN,
        raised("WorkspaceError", "workspace ws-12 no longer exists") | DOWN,
        raised("RpcError", "devbox dbx_1 is in state SHUTDOWN") | DOWN,
        raised("RuntimeError", "machine 3d8 was reclaimed by the host") | DOWN,
        raised("ExecError", "lost heartbeat from the environment") | DOWN,
        raised("SlurmError", "node c12 went down") | DOWN,
        raised("BoxLeaseExpired", "lease ran out") | DOWN,
        raised("OSError", "ssh: connect to host 10.1.1.4 port 22: No route to host") | DOWN,
        raised("RuntimeError", "OOMKilled") | DOWN,
        {"steps": [ran("make -j", "error: the VM is unreachable")], **DOWN},
    ],
    "cancelled": [
        raised("TrialAborted", "aborted by operator") | DOWN,
        raised("JobCanceledException", "") | DOWN,
        raised("RuntimeError", "the job was cancelled by the user") | DOWN,
        raised("UserInterrupt", "Ctrl-C") | DOWN,
        {"log": "Interrupted by user, shutting down", **DOWN},
        {"metadata": {"stop_reason": "user_cancelled"}},
        {"steps": [said("Run cancelled by the operator.", "system")]},
    ],
    "agent-crashed": [
        {"log": "thread 'main' panicked at src/ui.rs:4:1:\nbyte index 3 is not a char boundary"},
        {"log": "** (MatchError) no match of right hand side value: nil\n    (loom) lib/loop.ex:4: Loop.run/1"},
        {"log": "loom.rb:4:in 'run': undefined method 'x' for nil (NoMethodError)\n\tfrom loom.rb:9:in 'main'"},
        {"log": "terminate called after throwing an instance of 'std::bad_alloc'\nAborted (core dumped)"},
        {"metadata": {"status": "crashed"}},
        raised("LoopInvariantBroken", "two results for one call"),
        raised("KeyError", "'container'"),
        raised("RuntimeError", "node process died") | DOWN,
        raised("ValueError", "cancelled is not a valid State"),
        raised("RuntimeError", "environment variable HOME not found"),
    ],
    "killed-itself": [
        {"steps": [ran("pkill -f python", None)]},
        {"steps": [ran("pkill node", None)], "log": "received SIGTERM, exiting"},
        {"steps": [ran("pkill node", None)], "log": "Killed"},
        {"steps": [ran("killall node", None)], "metadata": {"exit_code": 143}},
        {"steps": [ran("killall node", None)], **raised("AgentDied", "agent process terminated by signal 15")},
        {"steps": [ran("pkill -9 -f loom", "")], **raised("RuntimeError", "loom exited with status 137")},
        {"steps": [ran("ps ax | awk '{print $1}' | xargs kill", None)]},
    ],
    "reply-cut-off": [
        {"steps": [said("So the next pair is")], "log": event(type="step_finish", part={"reason": "length"})},
        {"steps": [said("Here is the fi", extra={"finish_reason": "MAX_TOKENS"})]},
        {"steps": [said("Here is the fi")], "metadata": {"last_finish_reason": "length"}},
        {"steps": [said("Here is the fi")], "log": "response truncated at 4096 tokens"},
        {"steps": [said("Here is the fi"), said("Reply cut off: hit the output token limit.", "system")]},
        {"steps": [said("", reasoning_content="so we need")]},
    ],
    "gave-up": [
        {"steps": [ran("", tool="give_up")]},
        {"steps": [ran("", tool="finish", outcome="infeasible")]},
    ],
    "wrong-output": [
        {"metadata": {"max_rounds": 30, "rounds": 3, "hit_max_turns": False, "limit_kind": "max_turns"}},
        {"options": {"max_retries": 3}},
        {"metadata": {"episodes": 3}},
        {"steps": [said("Done.")], "options": {"round_budget": 4}},
        {"steps": [said("Done.")], "log": "completion: upstream answered 503\nstep 4: ok\nfinished"},
        {"steps": [said("Done.")], "log": "response truncated at 4096 tokens\nstep 4: ok"},
        {"steps": [said("The order is cancelled by the user on logout.")]},
    ],
}


@pytest.mark.parametrize(("kind", "signs"), [(kind, signs) for kind, each in ENDINGS.items() for signs in each])
def test_an_ending_in_any_form(tmp_path, kind, signs):
    fields = {name: value for name, value in signs.items() if name != "steps"}
    assert stopped(tmp_path, *signs.get("steps", ()), **fields).cause.kind == kind


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ImagePullFailed", "manifest unknown"),
        ("BoxBootError", "no capacity in the region"),
        ("ProvisioningError", "HTTP 429 Too Many Requests"),
        ("InstallError", "quota exceeded"),
    ],
)
def test_any_exception_before_the_agent_is_set_up(tmp_path, name, message):
    fields = {"agent_execution": None, "verifier": None, **DOWN, **raised(name, message)}
    assert review_of(lost_trial(tmp_path / "job/tally__1", **fields)).cause.kind == "setup-failed"


@pytest.mark.parametrize(
    ("document", "allowance"),
    [
        ({"extra": {"exit_status": "step_limit"}}, "turns"),
        ({"notes": "Run halted: reached the maximum of 3 iterations."}, "turns"),
        ({"agent": {"name": "loom", "extra": {"config": {"step_limit": 3}}}}, "turns"),
        ({"final_metrics": {"extra": {"halt": "cost_cap"}}}, "cost"),
        ({"agent": {"name": "loom", "extra": {"config": {"step_limit": 30}}}}, ""),
        ({"notes": "Converted from the native format."}, ""),
    ],
)
def test_a_limit_in_the_fields_around_the_steps(tmp_path, document, allowance):
    trial = stopped(tmp_path, document=document).trial
    around = summaries(trial.folder, trial.transcript.parent)
    assert read_exit(AgentExit(), [], "", trial.session, trial.result, around).used_up == allowance


def kind_of(review):
    return review.cause.kind


@pytest.mark.parametrize(
    "words",
    each_of("""
    That works. Next I am creating the module|I'm now writing the parser.|Time to patch the handler.
    |Writing the file now.
    |The bug is in the loop, so I'll rewrite it.|Now I write the solver|Next step: add the index.
    |Now applying the patch|The next step is to edit main.go.
    |We need to update the schema.|About to run the migration.|Creating the config...
    |Found it - let me fix the import.|On to the second file.|I plan to replace the regex.|I am about to save the model
    |OK, going to rebuild it.|I’m adding the missing route.|We'll start with the lexer.|Running the tests next."""),
)
def test_a_last_reply_that_announces_an_action(tmp_path, words):
    review = stopped(tmp_path, said(words, metrics={"completion_tokens": 20}))
    assert kind_of(review) == "reply-cut-off"
    assert "gave a final answer" not in str(ending_blocks(review))


@pytest.mark.parametrize(
    "words",
    each_of("""
    Running it prints 42 now.|Now I have a working parser.|Now I fixed the loop.|Let me know if it helps.
    |I'll stop here.|Fixed the bug. The next step is to deploy it.
    |Testing is green now.|If you like, I'll add tests.|Time to run: 3s, done. Bye.
    |I should note that it is slow.|I'm assuming UTC.|Building succeeded just now.|I will leave the rest as it is.
    |Done; I'll be here.|Now it works.|Shall we go on, or I will pause?|Wrote a.py. It is ready, so we'll get 12 rows.
    |I could not fix it. I need to see the logs.|I am confident in it.|Next, you can run make."""),
)
def test_last_words_that_announce_nothing(words):
    assert not announces_more(words)


@pytest.mark.parametrize("log", ["", "WARNING Exit due to cost limit"])
def test_a_limits_notice_is_no_final_answer(tmp_path, log):
    review = stopped(tmp_path, said("Exit due to cost limit"), log=log)
    assert (kind_of(review), review.case.termination.kind) == ("out-of-turns", "killed")


def test_numbered_attempts_that_all_got_a_status(tmp_path):
    log = "".join(f"attempt {n}/3: HTTP 402 top up\n" for n in (1, 2, 3))
    assert kind_of(stopped(tmp_path, log=log)) == "provider-error"


@pytest.mark.parametrize(
    ("screen", "kind"),
    [
        ("{}\n-- INSERT --", "terminal-stuck"),
        ("editor: notes\n{}\n^X Exit", "terminal-stuck"),
        ("{}\n>>>", "wrong-output"),
        ("{0}\nresult of {0}\n[ok]", "wrong-output"),
        ("[no output]", "wrong-output"),
    ],
)
def test_screens_that_only_echo(tmp_path, screen, kind):
    steps = [ran(keys, screen.format(keys)) for keys in ("git commit", "make a", "make b", "pwd")]
    assert kind_of(stopped(tmp_path, *steps, said("Done."))) == kind


def test_a_tool_that_was_used_before_does_not_finish_the_run(tmp_path):
    def asked(words):
        step = ran(words, tool="ponder")
        step["tool_calls"][0]["arguments"] = {"thought": words}
        return step

    last = asked("I was unable to finish the task.")
    assert kind_of(stopped(tmp_path / "a", last)) == "gave-up"
    assert kind_of(stopped(tmp_path / "b", asked("Where to start"), last)) != "gave-up"


@pytest.mark.parametrize(("blocks", "kind"), [("sed -i s/a/b/ a.py", "calls-rejected"), ("cat a.py", "wrong-output")])
def test_the_only_edit_was_in_a_refused_reply(tmp_path, blocks, kind):
    refusal = "Please always provide EXACTLY ONE action in triple backticks, found 2 actions."
    steps = [ran(command, refusal) | {"message": f"```bash\n{blocks}\n```"} for command in ("ls a", "ls b")]
    assert kind_of(stopped(tmp_path, *steps, said("Done."), document={"agent": {"name": "mini-swe-agent"}})) == kind


def test_a_lost_sandbox_tells_of_requests_that_failed_first(tmp_path):
    log = "step 1\n" + "litellm.APIConnectionError: no client\n" * 3
    log += "Traceback (most recent call last):\nModuleNotFoundError: No module named 'client'\n"
    files = {"agent/loom.log": log, "agent/command-0/return-code.txt": "137"}
    cause = review_of(lost_trial(tmp_path / "job/a__1", files=files, stdout='service "main" is not running')).cause
    assert cause.kind == "sandbox-lost"
    assert "were failing, and it printed “ModuleNotFoundError" in cause.summary
