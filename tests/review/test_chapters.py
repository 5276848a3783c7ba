import pytest
from hypothesis import given
from hypothesis import strategies as st

from review.facts import chapters as module
from review.report.chapters import chapter_calls, chapter_title, last_result
from review.report.markdown import markdown
from review.report.trajectory import outline, trajectory_table
from review.text.times import took
from tests.build import answer, bash, edit, review_of, session_file, tool, write
from tests.review.test_printed import batch_file
from tests.samples import sample

LOOKS = [bash("ls /app"), tool("read", path="/app/a.py"), bash("cat notes.txt | head"), bash("grep -r x .")]


def chapters_of(tmp_path, *steps):
    return review_of(session_file(tmp_path / "s.jsonl", *steps)).case.chapters


def told(chapters):
    return [f"{chapter_calls(each)} {chapter_title(each)}" for each in chapters]


def cycles(count, path="/app/a.py", command="python a.py", **last):
    steps = [step for _ in range(count) for step in (edit(path), bash(command))]
    return [*steps[:-1], bash(command, **last)]


def test_each_kind_of_work_is_a_chapter(tmp_path):
    steps = [*LOOKS, bash("pip install numpy"), bash("which numpy"), bash("apt-get install -y jq")]
    steps += [*[bash("./serve --check")] * 4, *[bash("sleep 30")] * 4, tool("subagent", agent="scout", task="Look.")]
    assert told(chapters_of(tmp_path, *steps, write("/app/a.py"), answer())) == [
        "1–4 explore",
        "5–7 set up with pip and apt-get; explore",
        "8–11 run serve",
        "12–15 wait",
        "16 delegate to scout",
        "17 edit a.py",
    ]


def test_cycles_have_their_count_their_time_and_their_last_result(tmp_path):
    case = review_of(session_file(tmp_path / "s.jsonl", *cycles(6, out="too big", code=2, secs=30), answer())).case
    (chapter,) = case.chapters
    assert chapter_title(chapter) == "edit and run a.py, 6 times" and chapter.repeats
    assert (took(chapter.duration), *last_result(chapter, case)[1:]) == ("55s", "exit 2", "too big")


@pytest.mark.parametrize(
    ("printed", "expected"),
    [("sh: t.sh: not found\ndone", "sh: t.sh: not found"), ("4 passed, 0 failed", None), ("", None)],
)
def test_a_run_after_no_edit_is_told_only_where_it_shows_trouble(tmp_path, printed, expected):
    case = review_of(session_file(tmp_path / "s.jsonl", bash("sh t.sh | tail", printed), answer())).case
    result = last_result(*case.chapters, case)
    assert (result and result.line) == expected


def test_the_times_of_chapters_that_share_a_response_do_not_overlap(tmp_path):
    first, second = chapters_of(tmp_path, [bash("pip install x", model_secs=50), write("/app/a.py")], answer())
    assert first.duration.seconds + second.duration.seconds < 51


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (cycles(3, "/app/page.html", "pytest -q"), ["1–6 edit page.html, then run pytest, 3 times"]),
        ([*cycles(2), edit("/app/a.py")], ["1–4 edit and run a.py, twice", "5 edit a.py"]),
        (
            [*cycles(3), *cycles(3, "/app/b.py", "python b.py")],
            ["1–6 edit and run a.py, 3 times", "7–12 edit and run b.py, 3 times"],
        ),
        (
            [*cycles(3), *cycles(1, "/tmp/probe.py", "python /tmp/probe.py"), *cycles(1)],
            ["1–10 edit and run a.py and probe.py, in 5 rounds"],
        ),
        ([bash("cat > q.sql <<'END'\nSELECT 1;\nEND\nsqlite3 x.db < q.sql")] * 3, ["1–3 edit and run q.sql, 3 times"]),
        ([edit("/app/a.py", error=True), bash("python a.py > out.txt")], ["1–2 run a.py; make calls that fail"]),
        (
            [write("/app/a.py"), bash("cat a.py"), bash("chmod +x a.py")],
            ["1 edit a.py", "2–3 explore; copy, make or remove files"],
        ),
        ([bash("X=1; echo $X"), bash("if [ -f a ]; then mv a b; fi")], ["1–2 copy, make or remove files"]),
        ([bash("curl -o hits.json https://example.org/search")], ["1 fetch with curl"]),
        ([bash("find . | xargs grep -l key")], ["1 explore"]),
        (
            [step for name in ("/app/a.py", "/tmp/b.py", "/tmp/c.py") for step in cycles(1, name, "make test")],
            ["1–6 edit a.py and scratch files, then run make, in 3 rounds"],
        ),
        ([tool("frobnicate", level=1)] * 2, ["1–2 use frobnicate"]),
        ([bash("diff want got"), bash("cat got")], ["1–2 compare files; explore"]),
        (
            [*cycles(1, "/app/c.ini", "make test"), *cycles(1, "/app/c.ini", "./serve")],
            ["1–4 edit c.ini, then run make and serve, in 2 rounds"],
        ),
        ([bash("git merge topic"), bash("ls /x || dpkg -l")], ["1–2 run git merge; explore"]),
    ],
)
def test_a_title_says_only_what_was_done(tmp_path, steps, expected):
    assert told(chapters_of(tmp_path, *steps, answer())) == expected


STEPS = [*LOOKS[:2], edit("/app/a.py"), write("/app/b.py"), bash("python a.py"), bash("pip install x"), bash("mkdir d")]
STEPS += [bash("sleep 5"), tool("subagent", agent="scout", task="Look."), {**answer("Hm."), "stop": "length"}]


@given(st.lists(st.sampled_from(STEPS), max_size=40), st.integers(1, 6))
def test_every_call_is_in_one_chapter(tmp_path_factory, steps, most):
    review = review_of(session_file(tmp_path_factory.mktemp("t") / "s.jsonl", LOOKS[0], *steps))
    chapters, calls = review.case.chapters, list(review.trial.calls)
    for listed in (list(chapters), chapters.at_most(most)):
        assert [move.call for each in listed for move in each.moves] == calls
        assert all(map(chapter_title, listed))
    assert len(chapters.at_most(most)) <= most
    for chapter in chapters:
        assert all(chapters.at(review.timeline.places[move.call.n]) is chapter for move in chapter.moves)


def test_a_page_of_a_huge_trial_looks_only_into_its_own_part(tmp_path, monkeypatch):
    chapters, seen, move = chapters_of(tmp_path, *LOOKS * 10), [], module.move_of
    monkeypatch.setattr(module, "PART", 8)
    monkeypatch.setattr(module, "move_of", lambda activity: seen.append(activity.call.n) or move(activity))
    assert chapter_calls(chapters.at(20)) == "17–24" and len(seen) == 8


def test_the_report_has_the_same_outline_and_a_line_for_each_subagent():
    review = review_of(sample("MVirB8r"))
    assert "**Calls 1–3** (17m54s): delegate to planner and worker." in markdown(outline(review, 8))
    table = markdown(trajectory_table(review))
    assert table.count("| subagent | planner:") == 2 and "| 3.1 " not in table


def test_a_long_trials_table_keeps_its_ends_and_what_matters(tmp_path):
    steps = [bash(f"cat {n}.txt", secs=99 if n == 70 else 0.1) for n in range(1, 151)]
    table = markdown(trajectory_table(review_of(session_file(tmp_path / "s.jsonl", *steps, answer()))))
    assert "cat 70.txt" in table and "cat 150.txt" in table and "59 calls, not listed" in table
    assert table.count("\n") < 35


def test_a_title_names_the_file_that_was_asked_for_first(tmp_path):
    steps = [step for name in "bbcda" for step in cycles(1, f"/app/{name}.py", "make test")]
    path = session_file(tmp_path / "s.jsonl", *steps, answer(), prompt="Write your program to /app/a.py.")
    assert told(review_of(path).case.chapters) == ["1–10 edit a.py and 3 other files, then run make, in 5 rounds"]


def test_commands_that_an_open_heredoc_swallowed_are_not_said_to_run(tmp_path):
    typed = ["cat > a.py <<E\nx = 1\nE", "python a.py\n", "make\n"]
    review = review_of(batch_file(tmp_path, typed, "$ cat > a.py <<E\n> x = 1\n> Epython a.py\n> make\n>"))
    (title,) = told(review.case.chapters)
    assert title.endswith("type commands that are not seen to run") and "python" not in title and "make" not in title
