import pytest

from review.jobs.neighbours import neighbours_of
from review.jobs.tasks import task_lines
from review.report.job.export import jobs_report
from review.report.markdown import markdown
from review.report.postmortem import post_mortem
from review.text.errors import in_common, signature
from tests.build import answer, bash, review_of, tool, typed, typed_trial
from tests.jobs import job_of, run, surveyed
from tests.losses import missing, pytest_output, raised


@pytest.fixture
def job(tmp_path):
    job = job_of(tmp_path / "job", "p f f")
    for n, path in enumerate(["/app/a.json", "/srv/out/b.csv", "c.txt"]):
        run(job, f"m{n}", 0, stdout=pytest_output(missing(path=path)))
    run(job, "quota", None, **raised("ApiRateLimitError", "429: slow down"))
    return job


def test_causes_are_ranked_with_their_party_and_time(job):
    ranked = [(each.kind, len(each.group.rows), each.group.parties[0][0]) for each in surveyed(job).losses]
    assert ranked == [("missing-output", 3, "model"), ("wrong-output", 2, "model"), ("provider-error", 1, "provider")]
    assert surveyed(job).losses[0].group.seconds == (3 * 170, 3)


def test_each_groups_filter_leaves_exactly_its_trials(job):
    survey = surveyed(job)
    (shared,) = survey.losses[0].shared
    assert shared.words == "FileNotFoundError: [Errno 2] No such file or directory: '…'"
    for group in [group for lost in survey.losses for group in (lost.group, *lost.shared)]:
        assert surveyed(job, group.term).rows == group.rows


@pytest.mark.parametrize(
    ("first", "second", "common"),
    [
        ("took 1.5e-3 s, over -2", "took 1,200 s, over 7", "took … s, over …"),
        ('no "/a/b.txt" at 0x7f3a', 'no "./c" at 0xbeef', "no '…' at …"),
        ("401 for req_011CYabc9XyZ12345678", "401 for req_011CZzz8Qq1234567890", "401 for req_…"),
        ("GET https://a.example/x failed", "GET https://b.example/y?z=1 failed", "GET … failed"),
        ("gcc: command not found", "make: command not found", None),
        ("openai.APIError", "openai.Timeout", None),
    ],
)
def test_errors_are_the_same_whatever_their_numbers_and_paths(first, second, common):
    assert (signature(first) == signature(second)) == bool(common)
    if common:
        assert in_common([first, second]) == common


def test_a_tool_that_fails_the_same_way_shows_in_passes_too(tmp_path):
    for n in range(3):
        refused = tool("view_image", f"ERROR: 401 Unauthorized for /app/{n}.png", file=f"/app/{n}.png")
        steps = [
            bash("make", "Error: the build broke", code=2),
            refused,
            bash("cat log", "bash: jq: command not found"),
        ]
        run(tmp_path / "job", f"t{n}", n % 2, *steps, answer())
    (failing,) = surveyed(tmp_path).tools
    assert (failing.tool, failing.group.words, failing.calls) == (
        "view_image",
        "ERROR: 401 Unauthorized for …",
        ["2"] * 3,
    )
    assert len(surveyed(tmp_path, failing.group.term).rows) == 3


def test_the_export_starts_with_the_score_and_the_causes_and_lists_what_to_run_again(job):
    text = markdown(jobs_report("job", surveyed(job)))
    headings = [line[3:] for line in text.splitlines() if line.startswith("## ")]
    assert headings[:3] == ["Score", "Why 6 trials were lost", "Run again"]
    assert "1/7 = 14%" in text and "- `quota`: the model's API failed\n" in text


def sandboxes(tmp_path, on_one, on_another):
    for kind, word in (("one", on_one), ("another", on_another)):
        job_of(tmp_path / kind, word, config={"environment": {"type": kind}})
    return surveyed(tmp_path)


def test_a_config_value_that_separates_a_tasks_outcomes_is_pointed_out(tmp_path):
    (split,) = sandboxes(tmp_path, "uuuu pfpf", "ppfpf fpfpp").splits
    assert (split.task, split.key, split.value, split.outcome) == ("t0", "environment.type", "one", "cancelled")
    assert (split.with_it, split.without_it, split.may_be_chance) == ((4, 4), (0, 5), False)
    review = review_of(tmp_path / "one/t0__one-m-1")
    assert "all 4 trials with `environment.type=one` ended in" in markdown(post_mortem(review, neighbours_of(review)))


def test_a_split_of_few_trials_is_hedged_or_not_made(tmp_path):
    assert [split.may_be_chance for split in sandboxes(tmp_path / "a", "fff", "ppp").splits] == [True]
    assert sandboxes(tmp_path / "b", "ff", "pp").splits == []


def test_unscored_trials_flag_no_task(tmp_path):
    lines = task_lines(surveyed(job_of(tmp_path / "job", "pf ff pu fu pp")).arms)
    assert [(line.flag, line.differs) for line in lines] == [
        ("flips", True),
        ("never", False),
        ("", True),
        ("", False),
        ("", False),
    ]


def test_a_missing_command_is_traced_to_the_call_that_typed_it(tmp_path):
    screen = "$ xxd a\nbash: xxd: command not found\n$ jq . b\nbash: jq: command not found\n$ ls\n" + "a\n" * 2000
    typed_trial(tmp_path / "t__1", typed("xxd a\n", "", 1), typed("jq . b\n", "", 1), typed("ls a.jq\n", screen, 1))
    (row,) = surveyed(tmp_path).rows
    assert [(each.error, each.call) for each in row.tool_errors] == [
        ("xxd: command not found", "1"),
        ("jq: command not found", "2"),
    ]
