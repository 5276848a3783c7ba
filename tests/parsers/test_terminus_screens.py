import json
from pathlib import Path

import pytest

from parsers.trial import load_trial
from tests.build import review_of
from tests.parsers.terminus_build import PS1, calls_of, step, timed, trajectory

WAIT = ("", 60)
REJECTION = {"results": [{"content": "Previous response had parsing errors:\nERROR: Missing required fields"}]}


def slow_build(prompt=PS1):
    return (
        step(35, f"{prompt}make\ncc a.c", ("make\n", 30)),
        step(100, "cc a.c\ncc b.c", WAIT),
        step(165, f"cc b.c\nlinked\n{prompt}", WAIT),
    )


@pytest.mark.parametrize("prompt", [PS1, "bash-5.0# ", "[me@box app]$ ", "/app # ", "$ ", "(base) me@box:~$ "])
def test_a_polled_command_has_its_polls_their_time_and_their_output(tmp_path, prompt):
    make, *polls = calls_of(tmp_path, *slow_build(prompt), prompt=prompt)
    assert (timed(make), make.process.still_running) == (("at-least", 95), False)
    assert make.output.read() == f"{prompt}make\ncc a.c\ncc b.c\nlinked\n{prompt}".strip()
    assert [(poll.waits_for, timed(poll)) for poll in polls] == [("1", ("estimated", 60))] * 2


def test_the_prompt_is_learnt_from_an_echo_where_the_opening_screen_is_blank(tmp_path):
    make = calls_of(tmp_path, *slow_build("sh-4.2# "), prompt="")[0]
    assert (timed(make), make.process.still_running) == (("at-least", 95), False)


def test_a_command_that_never_returns_lasts_through_its_interrupts(tmp_path):
    query, *rest = calls_of(
        tmp_path, step(6, f"{PS1}./q", "./q\n"), step(70, "", WAIT), step(80, "^C", "C-c", "Enter"), step(150, "", WAIT)
    )
    assert (timed(query), query.process.still_running) == (("at-least", 145), True)
    assert [(call.waits_for, call.interrupts) for call in rest] == [
        ("1", False),
        ("1", True),
        ("1", False),
        ("1", False),
    ]


def test_one_screen_shows_which_call_of_a_batch_is_running(tmp_path):
    screen = f"{PS1}ls\na.c\n{PS1}make\ncat log"
    ls, make, cat, poll, _ = calls_of(
        tmp_path,
        step(8, screen, "ls\n", "make\n", "cat log\n"),
        step(72, "cat log\ncc a.c", WAIT),
        step(136, f"cc a.c\n{PS1}cat log\nall well\n{PS1}", WAIT),
    )
    assert [timed(call) for call in (ls, make, cat)] == [("at-most", 8), ("at-least", 66), ("at-most", 64)]
    assert (poll.waits_for, cat.waits_for) == ("2", "")
    assert "cc a.c" in make.output.read()
    assert "all well" not in make.output.read()


def test_a_command_that_is_interrupted_and_typed_again_is_two(tmp_path):
    first, stop, second, poll = calls_of(
        tmp_path,
        step(6, f"{PS1}./q", "./q\n"),
        step(12, f"^C\n{PS1}./q", "C-c", "./q\n"),
        step(80, "", WAIT),
    )
    assert (timed(first), timed(second)) == (("at-most", 12), ("at-least", 68))
    assert (stop.waits_for, poll.waits_for) == ("1", "3")


def test_a_command_keeps_its_output_when_the_next_is_the_same(tmp_path):
    steps = step(6, f"{PS1}./q\nfirst", "./q\n"), step(70, f"first\nend\n{PS1}./q\nsecond\n{PS1}", WAIT, "./q\n")
    assert calls_of(tmp_path, *steps)[0].output.read() == f"{PS1}./q\nfirst\nend\n{PS1}".strip()


def test_a_command_typed_again_while_it_runs_waits_its_turn(tmp_path):
    first, second = calls_of(
        tmp_path, step(6, f"{PS1}./q", "./q\n"), step(80, f"{PS1}./q\n./q", ("./q\n", 60), new=False)
    )
    assert (timed(first), timed(second)) == (("at-least", 75), ("unknown", None))


def test_a_here_document_runs_in_the_call_that_ends_it(tmp_path):
    screen = f"{PS1}python3 <<E\n> train()\n> E"
    *_, last, poll = calls_of(tmp_path, step(6, screen, "python3 <<E\n", "train()\n", "E\n"), step(70, "> E", WAIT))
    assert (last.duration.timing, poll.waits_for) == ("at-least", "3")


def test_an_unfinished_here_document_is_not_running(tmp_path):
    cat, poll = calls_of(tmp_path, step(6, f"{PS1}cat <<E\n> x\n>", "cat <<E\nx\n"), step(70, ">", WAIT))
    assert (cat.duration.known, poll.waits_for) == (None, "")


def test_a_wait_at_a_bare_prompt_polls_nothing_and_is_never_long(tmp_path):
    _, wait = calls_of(tmp_path, step(6, f"{PS1}./q\n{PS1}", "./q\n"), step(70, PS1, WAIT))
    assert (wait.waits_for, timed(wait)) == ("", ("at-most", 60))


def test_waits_poll_a_background_job_until_it_is_done(tmp_path):
    job, _, wait, _, late = calls_of(
        tmp_path,
        step(6, f"{PS1}./q &\n[1] 7\n{PS1}ls\n{PS1}", "./q &\n", "ls\n"),
        step(70, PS1, WAIT),
        step(75, f"{PS1}jobs\n[1]+  Done    ./q\n{PS1}", "jobs\n"),
        step(140, PS1, WAIT),
    )
    assert (job.process.background, timed(job), wait.waits_for, late.waits_for) == (True, ("unknown", None), "1", "")


def test_a_prompt_with_a_jobs_output_after_it_leaves_the_end_in_doubt(tmp_path):
    make = calls_of(tmp_path, *slow_build()[:2], step(165, f"linked\n{PS1}GET /", WAIT))[0]
    assert (timed(make), make.process.still_running) == (("at-least", 95), False)


def test_a_prompt_may_be_wrapped_at_the_windows_edge(tmp_path):
    [query] = calls_of(tmp_path, step(6, f"{PS1}./q\n{'x' * 153}{PS1[:7]}\n{PS1[7:]}", "./q\n"))
    assert (timed(query), query.process.still_running) == (("at-most", 6), False)


def test_screens_that_leave_the_prompt_out_show_no_quick_command_running(tmp_path):
    [cat] = calls_of(tmp_path, step(6, f"{PS1}cat f\nhello", "cat f\n"))
    assert (timed(cat), cat.process.still_running) == (("at-most", 6), False)


def test_a_job_that_prints_after_the_prompt_is_no_running_command(tmp_path):
    curl, _ = calls_of(tmp_path, step(6, f"{PS1}curl x\n{PS1}GET /\n", "curl x\n"), step(70, "GET /\nGET /", WAIT))
    assert curl.duration.known is None


def test_an_interactive_session_that_waited_for_the_model_is_not_long(tmp_path):
    python, keys, _ = calls_of(
        tmp_path,
        step(6, f"{PS1}python3\n>>>", "python3\n"),
        step(100, ">>> 1 + 1\n2\n>>>", "1 + 1\n"),
        step(200, f">>> exit()\n{PS1}", "exit()\n"),
    )
    assert (timed(python), keys.waits_for) == (("unknown", None), "")


def test_time_and_an_echoed_status_are_read_from_the_last_screen(tmp_path):
    command = 'time ./q; echo "status=$?"'
    query, _ = calls_of(
        tmp_path,
        step(35, f"{PS1}{command}", (f"{command}\n", 30)),
        step(100, f"\nreal\t1m10.500s\nstatus=3\n{PS1}", WAIT),
    )
    assert (timed(query), query.exit_code, query.failed) == (("measured", 70.5), 3, True)


def test_each_timed_command_of_a_batch_has_only_its_own_time(tmp_path):
    commands = "time ./a\n", "time ./b\n", "time ./b\n"
    screen = "".join(f"{PS1}{command}\nreal\t0m{n}.000s\n" for n, command in enumerate(commands, 1))
    calls = calls_of(tmp_path, step(20, screen + PS1, *commands))
    assert [timed(call) for call in calls] == [("measured", 1), ("at-most", 20), ("at-most", 20)]


def test_a_sleep_lasts_at_least_as_long_as_it_says_unless_it_is_interrupted(tmp_path):
    sleep = "sleep 60 && ls\n"
    whole, cut, _ = calls_of(
        tmp_path,
        step(66, f"{PS1}{sleep}{PS1}", (sleep, 60)),
        step(72, f"{PS1}{sleep}", sleep),
        step(160, f"^C\n{PS1}", "C-c"),
    )
    assert (timed(whole), timed(cut)) == (("at-least", 60), ("at-most", 94))


def test_a_harness_that_stops_waiting_early_shows_when_the_command_ended(tmp_path):
    quick = [step(at, f"{PS1}ls\n{PS1}", "ls\n") for at in (4, 8, 12)]
    remark = "\n\n[WARNING: 1 command(s) may not have completed within 60s.]"
    polls = step(80, remark, WAIT), step(120, f"{PS1}\n{remark}", WAIT)
    make = calls_of(tmp_path, *quick, step(16, f"{PS1}make", ("make\n", 60)), *polls)[3]
    assert timed(make) == ("estimated", 104)


def test_a_reset_of_the_terminal_interrupts_the_command(tmp_path):
    reset = step(90, PS1, new=False, tool_calls=[{"function_name": "reset_terminal", "arguments": {}}])
    query, _, stop = calls_of(tmp_path, step(6, f"{PS1}./q", "./q\n"), step(70, "", WAIT), reset)
    assert (query.process.still_running, stop.waits_for, stop.interrupts) == (False, "1", True)


def test_polls_are_linked_without_stamps(tmp_path):
    make, *polls = calls_of(tmp_path, *({**each, "timestamp": None} for each in slow_build()))
    assert (timed(make), make.process.still_running) == (("unknown", None), False)
    assert [poll.waits_for for poll in polls] == ["1", "1"]


def reply(at, keys, **fields):
    message = json.dumps({"commands": [{"keystrokes": each, "duration": 600} for each in keys]})
    return step(at, PS1, message=message, **fields)


def test_a_rejected_reply_did_not_run():
    review = review_of(Path(__file__).parents[1] / "cases/terminus-rejected")
    assert [call.state for call in review.trial.calls] == ["done", "not-run"]
    assert review.sql.submission.text.strip() == "SELECT a FROM t;"


def test_a_rejected_reply_is_no_part_of_a_later_command(tmp_path):
    rejected = reply(5, ["cat > f <<E\n", "never\n"], observation=REJECTION)
    assert calls_of(tmp_path, rejected, reply(70, ["E\n"]))[-1].command == "E\n"


def test_a_reply_with_only_warnings_ran_and_its_wait_is_capped(tmp_path):
    warned = {"results": [{"content": f"Previous response had warnings:\n- x\n\nNew Terminal Output:\n{PS1}./q"}]}
    [query] = load_trial(trajectory(tmp_path, reply(70, ["./q\n"], observation=warned))).calls
    assert (query.state, timed(query)) == ("done", ("at-least", 60))


def test_a_line_typed_at_a_programs_prompt_is_a_command(tmp_path):
    session, query, *polls = calls_of(
        tmp_path,
        step(5, f"{PS1}sqlite3 db\nsqlite>", "sqlite3 db\n"),
        step(10, "sqlite> select 1;", "select 1;\n"),
        step(75, "", ("", 60)),
        step(140, "1\nsqlite>", ("", 60)),
    )
    assert query.duration.timing == "at-least" and 65 <= query.duration.seconds <= 70
    assert [poll.waits_for for poll in polls] == ["2", "2"] and session.duration.known is None


@pytest.mark.parametrize("prompt", ["/app # ", "bash-5.1# ", "[root@box app]# "])
def test_any_prompt_is_seen_after_output_with_no_newline(tmp_path, prompt):
    steps = step(5, f"{prompt}./a", "./a\n"), step(70, "", ("", 60)), step(135, f"done{prompt}", ("", 60))
    assert not calls_of(tmp_path, *steps, prompt=prompt)[0].process.still_running


def test_here_documents_that_open_alike_are_told_apart(tmp_path):
    screen = f"{PS1}python3 <<E\n> tune()\n> E\nworking"
    first, _, second = calls_of(
        tmp_path,
        step(5, screen, "python3 <<E\ntune()\nE\n"),
        step(70, screen, "C-c", ("python3 <<E\ntrain()\nE\n", 60), new=False),
    )
    assert first.process.still_running and second.process.queued


def test_a_background_jobs_output_is_no_running_command(tmp_path):
    job, _ = calls_of(tmp_path, step(5, f"{PS1}./a &\n[1] 7\n{PS1}\n1%", "./a &\n"), step(70, "2%", ("", 60)))
    assert not job.process.still_running


@pytest.mark.parametrize(
    "millis, fit", [([3000, 4000], True), ([3000, 4000, 9], True), ([3000], False), ([9000, 4000], False)]
)
def test_the_results_request_times_count_where_they_fit_the_steps(tmp_path, millis, fit):
    trajectory(tmp_path / "agent", step(5, f"{PS1}ls\n{PS1}", "ls\n"), step(200, f"{PS1}./a\n{PS1}", "./a\n"))
    result = {"trial_name": "t__1", "agent_result": {"metadata": {"api_request_times_msec": millis}}}
    (tmp_path / "result.json").write_text(json.dumps(result))
    assert (load_trial(tmp_path).calls[1].response[:2] == (4, "measured")) == fit


def test_an_earlier_jobs_end_does_not_end_the_wait_for_a_later_one(tmp_path):
    screen = f"[1]+  Done  ./a\n{PS1}./b &\n[1] 7\n{PS1}"
    _, poll = calls_of(tmp_path, step(5, screen, "./b &\n"), step(70, screen, ("", 60), new=False))
    assert poll.waits_for == "1"
