"""From a failing test to the call."""

import pytest

from review.facts.failure_words import absence_words, link_words
from review.report.cause import role_of
from tests.build import answer, bash, edit, tool, write
from tests.losses import crash, failure, lost, missing, pytest_output, wrong

PROGRAM = write("/app/tally.py", "total = 1\nprint(total)\nsave(total)\n")
UNDEFINED = "NameError: name 'totl' is not defined"


def failures(tmp_path, *steps, tests):
    return lost(tmp_path, *steps, answer(), stdout=pytest_output(*tests)).failures


def test_tests_that_fail_for_one_reason_are_one_failure(tmp_path):
    tests = [missing("test_a"), wrong("test_b"), missing("test_c"), wrong("test_d", got=7), crash("test_e")]
    groups = [[test.name for test in each.tests] for each in failures(tmp_path, PROGRAM, tests=tests)]
    assert groups == [["test_a", "test_c"], ["test_b", "test_d"], ["test_e"]]


@pytest.mark.parametrize(
    ("source", "error", "expected", "got"),
    [
        ("assert count == 3", "assert 2 == 3", "3", "2"),
        ("assert 3 == count", "assert 3 == 2", "3", "2"),
        ("assert expected == text", "AssertionError: assert 'a == b' == 'c'", "'a == b'", "'c'"),
        ("assert 'ok' in text", "AssertionError: assert 'ok' in 'no'", "'ok'", "'no'"),
        ("assert 'ok' not in text", "AssertionError: assert 'ok' not in 'ok'", "", ""),
    ],
)
def test_expected_against_got(tmp_path, source, error, expected, got):
    [found] = failures(tmp_path, PROGRAM, tests=[failure("test_it", source, error)])
    assert (found.symptom.expected, found.symptom.got) == (expected, got)


def test_a_line_is_followed_through_later_edits_to_the_call_that_wrote_it(tmp_path):
    steps = [PROGRAM, edit("/app/tally.py", "print(total)", "print(totl)"), edit("/app/tally.py", "total = 1", "a\nb")]
    [found] = failures(tmp_path, *steps, tests=[crash(line=3)])
    assert (found.symptom.error, link_words(found.link)) == (UNDEFINED, "call 2 wrote line 3 of `/app/tally.py`")


def test_a_line_that_the_known_text_lacks_is_not_pinned_on_a_call(tmp_path):
    [found] = failures(tmp_path, PROGRAM, bash("sed -i s/total/totl/ /app/tally.py"), tests=[crash()])
    assert link_words(found.link) == "call 2 last wrote `/app/tally.py`"


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([bash("ls")], "was never written"),
        ([bash("cat /app/counts.json")], "was missing, and no call is seen to write it"),
        ([write("/app/counts.json"), bash("rm /app/counts.json")], "was missing: call 2 deleted it"),
        ([write("/app/out/counts.json")], "was missing: call 1 wrote `/app/out/counts.json` instead"),
        ([write("/app/counts.json")], "was missing, though call 1 wrote it"),
    ],
)
def test_what_became_of_a_missing_file(tmp_path, steps, words):
    review = lost(tmp_path, *steps, answer())
    assert absence_words(review.failures[0], review.case.workspace) == f"`/app/counts.json` {words}"


def test_an_error_that_the_agent_had_seen_and_its_claim_of_success(tmp_path):
    steps = [PROGRAM, bash("python tally.py", f"Traceback\n{UNDEFINED}", code=1), bash("ls")]
    review = lost(tmp_path, *steps, answer("I wrote it. The task is complete."), stdout=pytest_output(crash()))
    assert (review.failures[0].seen_in.n, review.claim) == ("2", "The task is complete.")


def test_an_error_in_a_file_that_was_only_shown_was_not_seen(tmp_path):
    [found] = failures(tmp_path, PROGRAM, bash("cat notes.py", f'print("{UNDEFINED}")'), tests=[crash()])
    assert found.seen_in is None


def test_without_pytest_the_first_real_error_counts(tmp_path):
    stdout = "W: apt has a warning\ncompiling\ntally.c:7:2: error: expected ';'\nmake: *** Error 1\nFAIL: no binary\n"
    review = lost(tmp_path, write("/app/tally.c"), answer(), stdout=stdout)
    assert (review.failures[0].symptom.error, review.cause.kind) == ("tally.c:7:2: error: expected ';'", "broken-code")
    assert review.failures[0].link.call.n == "1"


def test_with_no_transcript_nothing_is_said_about_who_wrote_what(tmp_path):
    review = lost(tmp_path)
    assert absence_words(review.failures[0], review.case.workspace) == "`/app/counts.json` was missing"


def after(lines, source, error="assert 1 == 2", name="test_it"):
    """A failure whose test has these lines before the one that failed."""
    name, section, error = failure(name, source, error)
    return name, section.replace(">  ", "".join(f"        {line}\n" for line in lines) + ">  ", 1), error


def linked(tmp_path, test, *steps, **fields):
    return lost(tmp_path, *steps, answer(), stdout=pytest_output(test), **fields).failures[0].link.path


def test_the_link_follows_the_failing_value_and_not_the_nearest_file(tmp_path):
    lines = ['with open("/app/a.csv") as file:', "rows = list(file)", 'log = read("/app/b.log")']
    lines.append('expected = read("/app/c.csv")')
    writes = [write(f"/app/{name}") for name in ("a.csv", "b.log", "c.csv")]
    assert linked(tmp_path, after(lines, "assert len(rows) == expected"), *writes) == "/app/a.csv"


def test_a_loop_over_several_files_links_none(tmp_path):
    lines = ['for path in ["/app/a.csv", "/app/b.csv"]:', "size = size_of(path)"]
    assert linked(tmp_path, after(lines, "assert size == 2"), write("/app/a.csv"), write("/app/b.csv")) == ""


def test_the_source_is_linked_before_what_a_program_made_of_it(tmp_path):
    test = after(['out = run(["/app/tally.py", "/app/a.out"])'], "assert out == 2")
    assert linked(tmp_path, test, PROGRAM, bash("gcc x.c -o /app/a.out")) == "/app/tally.py"


@pytest.mark.parametrize(("name", "path"), [("test_total", "/app/tally.py"), ("test_input_not_modified", "")])
def test_a_file_that_was_to_be_left_alone_is_not_the_deliverable(tmp_path, name, path):
    assert linked(tmp_path, after([], "assert digest == 2", name=name), PROGRAM) == path


def test_a_file_that_the_test_has_the_work_make_is_no_missing_output(tmp_path):
    error = (
        "AssertionError: assert False\n +  where False = exists()\n +    where exists = Path('/app/note.txt').exists"
    )
    test = after(['shell.send("touch /app/note.txt")'], "assert path.exists()", error)
    assert lost(tmp_path, PROGRAM, answer(), stdout=pytest_output(test)).cause.kind == "wrong-output"


def test_a_longer_name_is_no_mention(tmp_path):
    (found,) = failures(tmp_path, bash("cat image.ppm my-image"), tests=[missing(path="/app/image")])
    assert found.link.relation == "unnamed"


def test_a_rewritten_script_no_longer_writes_what_it_did(tmp_path):
    first, second = write("/app/run.py", "open('counts.json', 'w')\n"), write("/app/run.py", "print(1)\n")
    run = bash("python3 /app/run.py")
    (found,) = failures(tmp_path, first, run, second, run, tests=[missing()])
    assert found.link.call.n == "2"


def test_a_run_in_the_background_only_started_to_write(tmp_path):
    train = write("/app/run.py", "open('/app/counts.json', 'w').write('1')\n")
    (found,) = failures(tmp_path, train, bash("python3 /app/run.py &"), tests=[wrong()])
    assert found.link.call.n == "2" and found.link.relation != "wrote"


def test_a_modified_database_leads_to_the_statement_that_changed_it(tmp_path):
    test = failure("test_db", "assert digest == before", "AssertionError: The database was modified")
    steps = [bash(f"sqlite3 {path} 'CREATE INDEX i ON t(x)'") for path in ("/tmp/copy.db", "/app/words.db")]
    assert failures(tmp_path, PROGRAM, *steps, tests=[test])[0].link.call.n == "3"


def test_a_change_that_the_failure_does_not_name_is_cited_but_not_told(tmp_path):
    steps = [write("/etc/proxy.conf"), bash("ls"), answer()]
    cause = lost(tmp_path, *steps, prompt="Start the machine.", stdout=pytest_output(wrong())).cause
    assert cause.calls == ("1",) and "call 1" not in cause.summary


def test_the_whole_write_behind_a_last_edit_is_cited_after_it(tmp_path):
    tests = pytest_output(failure("test_total", "assert run('/app/tally.py') == 42", "assert 41 == 42"))
    review = lost(tmp_path, PROGRAM, bash("ls"), edit("/app/tally.py"), answer(), stdout=tests)
    assert review.cause.calls == ("3", "1")
    assert role_of(review.timeline.call("1"), review).words == "wrote `/app/tally.py` in full"


def test_a_folder_is_not_called_unwritten(tmp_path):
    test = after(['base = Path("/app/build")', "names = listed(base)"], "assert 'cpu' in names")
    assert linked(tmp_path, test, bash("ls /app/build")) == ""


def test_padded_lines_give_the_same_cause(tmp_path):
    printed = pytest_output(crash(), wrong())
    clean = lost(tmp_path / "clean", PROGRAM, answer(), stdout=printed).cause
    assert lost(tmp_path / "padded", PROGRAM, answer(), stdout=printed.replace("\n", "  \n")).cause == clean


def test_with_no_link_the_last_step_is_cited_and_not_the_mark_that_ends_the_task(tmp_path):
    tests = pytest_output(failure("test_port", "assert port() == 80", "assert 8080 == 80"))
    review = lost(tmp_path, bash("ls"), tool("mark_task_complete"), answer(), stdout=tests)
    assert review.cause.calls == ("1",)
    assert role_of(review.timeline.call("1"), review).words == "is the last step before the agent finished"


def test_a_wrong_result_leads_to_the_program_that_makes_it(tmp_path):
    source = "with open('/app/counts.json', 'w') as file:\n    json.dump(count(), file)\n"
    steps = [write("/app/tally.py", source), bash("python3 /app/tally.py"), write("/app/tally.py", f"{source}pass\n")]
    cause = lost(tmp_path, *steps, answer(), stdout=pytest_output(wrong())).cause
    assert cause.calls[0] == "3" and "call 3 last wrote `/app/tally.py`" in cause.summary
