"""From what a failure names to the call where that entered the trial."""

import pytest

from review.prose.admitting import doubt_in
from review.report.cause import role_of
from review.text.quoting import with_quotations_cut
from tests.build import answer, bash, edit, review_of, typed, typed_trial, write
from tests.losses import failure, lost, missing, pytest_output, wrong

WRITES = "with open('/app/counts.json', 'w') as file:\n    json.dump(count(), file)\n"
REFUSED = "ConnectionError: HTTPConnectionPool(host='localhost', port=8300): [Errno 111] Connection refused"
SERVER = bash("nohup python3 /app/tides.py --port 8300 &")


def failing(error, source="assert got == wanted", name="test_it"):
    return pytest_output(failure(name, source, error))


def cause_of(tmp_path, *steps, stdout=None, **fields):
    return lost(tmp_path, *steps, answer(), stdout=stdout or pytest_output(wrong()), **fields).cause


def test_an_extra_file_leads_to_the_build_that_left_it(tmp_path):
    steps = [write("/app/out/sum.c"), bash("gcc /app/out/sum.c -o /app/out/sum"), edit("/app/out/sum.c")]
    cause = cause_of(tmp_path, *steps, stdout=failing("AssertionError: assert ['sum', 'sum.c'] == ['sum.c']"))
    assert cause.calls[0] == "2" and "call 2 ran `gcc` to write `/app/out/sum`" in cause.summary


def test_a_program_that_is_not_found_leads_to_the_first_export(tmp_path):
    exports = [bash(f"export PATH=/app/bin:$PATH && tally {word}") for word in ("--version", "a.txt")]
    cause = cause_of(tmp_path, bash("make"), *exports, stdout=pytest_output(missing(path="tally")))
    assert cause.calls[0] == "2" and "call 2 set `PATH` in the agent's own shell" in cause.summary


def test_an_export_that_is_only_written_into_a_file_sets_nothing(tmp_path):
    steps = [bash("cat > /app/env.sh <<'E'\nexport PATH=/app/bin:$PATH\nE")]
    assert "own shell" not in cause_of(tmp_path, *steps, stdout=pytest_output(missing(path="tally"))).summary


@pytest.mark.parametrize("prompt", ["Recover the rows from the journal file.", "Recover /app/shop.db-journal."])
def test_an_input_that_went_missing_leads_to_the_call_before(tmp_path, prompt):
    gone = bash("xxd shop.db-journal", "xxd: shop.db-journal: No such file or directory", code=1)
    steps = [bash("ls"), bash("sqlite3 shop.db .tables"), gone, write("/app/counts.json")]
    cause = cause_of(tmp_path, *steps, prompt=prompt)
    assert cause.calls[0] == "2"
    assert "call 2 ran `sqlite3` on `shop.db`, after which call 3 could not find `shop.db-journal`" in cause.summary


def test_a_lost_input_is_told_where_the_time_then_ran_out(tmp_path):
    steps = [bash("rm /app/*.txt"), bash("cat words.txt", "cat: words.txt: No such file or directory", code=1)]
    cause = lost(tmp_path, *steps, bash("ls"), exception="AgentTimeoutError").cause
    assert cause.kind == "out-of-time" and "1" in cause.calls and "could not find `words.txt`" in cause.summary


def test_a_file_that_nothing_may_have_removed_is_no_lost_input(tmp_path):
    steps = [bash("python3 a.py"), bash("cat words.txt", "cat: words.txt: No such file or directory", code=1)]
    assert "could not find" not in cause_of(tmp_path, *steps).summary


def test_a_wrong_value_leads_to_the_script_that_printed_it_and_then_its_run(tmp_path):
    steps = [write("/app/count.py"), bash("python3 count.py", "Total: 63120"), bash("echo 63120 > /app/answer.txt")]
    cause = cause_of(tmp_path, *steps, bash("cat answer.txt", "63120"), stdout=failing("assert 63120 == 70001"))
    assert cause.calls == ("1", "2", "3")
    assert "call 1 wrote `count.py`, whose run in call 2 printed `63120`" in cause.summary


def test_a_value_is_not_found_inside_a_longer_number(tmp_path):
    steps = [write("/app/count.py"), bash("python3 count.py", "163120 and 0.63120")]
    assert "printed" not in cause_of(tmp_path, *steps, stdout=failing("assert 63120 == 70001")).summary


def test_a_value_that_was_typed_leads_to_where_it_was(tmp_path):
    steps = [write("/app/rates.py", "RATE = 'imperial'\n"), write("/app/main.py")]
    cause = cause_of(tmp_path, *steps, stdout=failing("AssertionError: assert 'imperial' == 'metric'"))
    assert "call 1 wrote `imperial` in `/app/rates.py`" in cause.summary


def test_a_refused_connection_leads_to_the_server_and_its_answer(tmp_path):
    steps = [write("/app/tides.py"), SERVER, bash("curl -s localhost:8300/", "tides")]
    cause = cause_of(tmp_path, *steps, stdout=failing(REFUSED))
    assert cause.calls[:2] == ("2", "3") and "port 8300 answered in call 3" in cause.summary
    assert cause.parties == ("model", "harness")


@pytest.mark.parametrize(
    "probe", [bash("curl localhost:8300", "Failed to connect", code=7), bash("curl -s localhost:8300; echo done")]
)
def test_a_server_is_not_said_to_answer_without_a_sign(tmp_path, probe):
    cause = cause_of(tmp_path, SERVER, probe, stdout=failing(REFUSED))
    assert cause.calls[0] == "1" and "answered" not in cause.summary and cause.parties == ("model",)


@pytest.mark.parametrize(("stop", "first"), [("pkill -f tides.py", "3"), ("kill %1", "3"), ("pkill sshd", "1")])
def test_a_kill_leads_only_where_it_may_be_of_the_server(tmp_path, stop, first):
    cause = cause_of(tmp_path, SERVER, bash("curl localhost:8300"), bash(stop), stdout=failing(REFUSED))
    assert (cause.calls[0], cause.parties) == (first, ("model",))


def test_a_missing_file_leads_to_a_pattern_that_removed_it(tmp_path):
    steps = [write("/app/counts.json"), bash("rm /app/*.json"), bash("ls")]
    assert cause_of(tmp_path, *steps, stdout=pytest_output(missing())).calls[0] == "2"


def test_a_name_in_the_error_leads_to_the_edit_that_has_it(tmp_path):
    steps = [edit("/repo/a.ts", "x", "topUp(wallet)"), edit("/repo/b.ts"), write("/repo/a.spec.ts", "topUp()")]
    cause = cause_of(tmp_path, *steps, stdout=failing("AssertionError: topUp was never called"), prompt="Fix it.")
    assert cause.calls[0] == "1"


def test_text_that_was_written_over_leads_nowhere(tmp_path):
    steps = [write("/app/a.py", "topUp()"), write("a.py", "refill()")]
    assert cause_of(tmp_path, *steps, stdout=failing("AssertionError: topUp was never called")).calls == ("2",)


def test_a_change_to_a_comment_gives_way_to_the_code(tmp_path):
    steps = [write("/app/tally.py", WRITES), edit("/app/tally.py", "count(), file)", "count(), file)  # Save it.")]
    assert cause_of(tmp_path, *steps, bash("python3 tally.py")).calls[0] == "1"


def test_the_modules_of_a_script_are_cited(tmp_path):
    steps = [write("/app/units.py"), write("/app/tally.py", f"import units\n{WRITES}"), bash("python3 tally.py")]
    review = lost(tmp_path, *steps, answer(), stdout=pytest_output(wrong()))
    assert review.cause.calls == ("2", "1", "3")
    assert role_of(review.timeline.call("1"), review).words == "changed `/app/units.py`, which `tally.py` imports"


@pytest.mark.parametrize(("then", "is_told"), [("ls", True), ("git stash pop", False)])
def test_work_that_git_set_back(tmp_path, then, is_told):
    cause = cause_of(tmp_path, edit("/repo/slug.py"), bash("git stash"), bash(then), prompt="Fix it.")
    assert ("call 2 ran `git stash`, after call 1 changed `slug.py`" in cause.summary) == is_told


def test_a_command_that_writes_over_its_own_input(tmp_path):
    assert cause_of(tmp_path, bash("sort words.txt > words.txt"), write("/app/counts.json")).calls[0] == "1"


def test_a_write_is_not_called_the_last_where_a_later_run_may_repeat_it(tmp_path):
    steps = [write("/app/make.sh", "echo 1 > /app/counts.json\n"), bash("sh make.sh"), bash("./all.sh")]
    review = lost(tmp_path, *steps, answer(), stdout=pytest_output(wrong()))
    assert role_of(review.timeline.call("2"), review).words == "wrote `/app/counts.json`"


def test_a_command_that_the_shell_could_not_parse_ran_nothing(tmp_path):
    review = lost(tmp_path, bash("printf 'open(it's, total)' (", code=2), answer(), stdout=pytest_output(wrong()))
    assert "ran `" not in role_of(review.timeline.call("1"), review).words


def test_on_a_terminal_the_run_is_found_by_its_screen(tmp_path):
    typings = [typed("echo 'print(1)' > count.py\n", "$ ", 1), typed("python3 count.py\n", "63120\n$ ", 1)]
    folder = typed_trial(tmp_path / "t__1", *typings, reward=0, stdout=failing("assert 63120 == 70001"))
    assert review_of(folder).case.leads()[0].call.n == "1"


def test_a_guess_is_quoted_beside_the_call(tmp_path):
    cause = cause_of(tmp_path, write("/app/counts.json", say="No luck. This is my best guess."))
    assert "at call 1 the agent wrote “This is my best guess.”" in cause.summary


def test_a_failure_that_was_waved_off_is_quoted(tmp_path):
    ending = answer("Fixed it. The two failures are pre-existing.")
    cause = lost(tmp_path, write("/app/counts.json"), ending, stdout=pytest_output(wrong())).cause
    assert "its final answer says “The two failures are pre-existing.”" in cause.summary


@pytest.mark.parametrize(
    "words",
    [
        "This is not a best guess.",
        "I kept the pre-existing style.",
        "Is that my best guess?",
        "I can't verify it.",
        "Lint has 0 errors, and pre-existing warnings.",
        "If not, I will assume so.",
    ],
)
def test_what_is_no_admission_before_the_end(words):
    assert not doubt_in(words)


@pytest.mark.parametrize(
    ("command", "is_told"),
    [("pytest -q", True), ("echo 1 > /tmp/t.py; python3 /tmp/t.py", True), ("pip install a", False), ("ls > a", False)],
)
def test_it_says_so_where_nothing_was_changed(tmp_path, command, is_told):
    cause = cause_of(tmp_path, bash("cat a.py"), edit("/app/a.py", error=True), bash(command))
    assert ("no call is seen to change any of the task's files" in cause.summary) == is_told


def test_a_sentence_is_shortened_in_its_quotations():
    sentence = f"failed with “{'word ' * 30}end”; call 3 wrote it"
    assert with_quotations_cut(sentence, 0) == sentence
    cut = with_quotations_cut(sentence, 40)
    assert cut.endswith("…”; call 3 wrote it") and len(cut) <= len(sentence) - 40


def test_a_file_that_was_made_from_another_leads_to_that_one_too(tmp_path):
    steps = [bash("awk '{print $2}' words.txt > /tmp/raw.txt"), bash("ls"), bash("iconv /tmp/raw.txt > counts.json")]
    assert cause_of(tmp_path, *steps).calls == ("3", "1")


def test_a_file_that_was_written_is_not_called_missing_on_a_relative_path(tmp_path):
    cause = cause_of(tmp_path, write("/app/in/list.txt"), stdout=pytest_output(missing(path="in/list.txt")))
    assert "`in/list.txt` was not found by that relative path, though call 1 wrote it" in cause.summary


def test_a_constant_of_the_tests_is_no_variable_of_the_shell(tmp_path):
    said = failing("assert 3 == 4", source="assert count(OUT_DIR) == 4")
    assert "own shell" not in cause_of(tmp_path, bash("export OUT_DIR=/app/out"), stdout=said).summary
    said = failing("KeyError: 'OUT_DIR'", source="os.environ['OUT_DIR']")
    assert "own shell" in cause_of(tmp_path / "b", bash("export OUT_DIR=/app/out"), stdout=said).summary


def test_a_path_that_is_joined_in_steps_is_read_whole(tmp_path):
    error = (
        "assert False\n +  where False = exists()\n +    where exists = ((PosixPath('/app') / 'in') / 'a.bak').exists"
    )
    cause = cause_of(tmp_path, bash("ls"), stdout=failing(error, source="assert (base / 'in' / 'a.bak').exists()"))
    assert "`/app/in/a.bak` was missing" in cause.summary


def test_an_edit_by_a_pattern_is_not_said_to_change_the_file(tmp_path):
    review = lost(tmp_path, bash("sed -i s/a/b/ /repo/a.py"), answer(), prompt="Fix.", stdout=pytest_output(wrong()))
    assert role_of(review.timeline.call("1"), review).words == "ran `sed -i` on `/repo/a.py`"


def test_a_write_is_not_called_the_last_where_a_script_was_given_the_file_since(tmp_path):
    steps = [write("/app/counts.json"), write("/app/fix.sh", 'mv /tmp/x "$1"\n'), bash("sh fix.sh counts.json")]
    assert "call 1 wrote `/app/counts.json`" in cause_of(tmp_path, *steps).summary
