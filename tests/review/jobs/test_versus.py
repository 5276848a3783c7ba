import pytest

from review.jobs.versus import side_of, versus
from review.report.job.export import jobs_report
from review.report.job.versus import conclusion, versus_report
from review.report.markdown import markdown
from tests.jobs import job_files, job_of, surveyed


def compared(first, second):
    surveys = [surveyed(first), surveyed(second)]
    return versus(*(side_of(name, each.arms, each.records) for name, each in zip("ab", surveys, strict=True)))


def test_tasks_are_paired_and_unscored_trials_are_counted_both_ways(tmp_path):
    result = compared(job_of(tmp_path / "a", "p f f p u"), job_of(tmp_path / "b", "f p p p p p"))
    assert ([each.task for each in result.all.gained], [each.task for each in result.all.lost]) == (
        ["t1", "t2", "t4"],
        ["t0"],
    )
    assert (result.all.difference, result.all.p_value, result.only_in_b) == (0.4, 0.625, ["t5"])
    assert (len(result.scored.pairs), result.scored.difference) == (4, 0.25)
    text = markdown(versus_report(result))
    assert "That could be noise (p = 0.62)." in text and "With them left out, the difference is +25.0 points" in text
    assert "| `wrong-output` | 2 | 1 | -1 |" in text and "only B has a finished trial: t5" in text


def test_a_clear_gain_is_told_as_one(tmp_path):
    result = compared(job_of(tmp_path / "a", "f " * 7), job_of(tmp_path / "b", "p " * 7))
    assert conclusion(result.all).endswith("B is better, and that is unlikely to be noise (p = 0.016).")


def test_repeats_count_as_one_task_and_enter_gets_the_trials_that_differ(tmp_path):
    result = compared(job_of(tmp_path / "a", "uffp pp"), job_of(tmp_path / "b", "fppp pp"))
    assert (len(result.all.pairs), result.all.difference, result.all.p_value) == (2, pytest.approx(0.25), 1)
    assert [row.bucket for row in result.all.gained[0].telling_trials] == ["FAIL", "PASS"]


def test_configs_differ_only_in_their_settings_and_keep_their_secrets(tmp_path):
    first = {"timeout_multiplier": 1.0, "agent": {"env": {"LAB_API_KEY": "sk-first"}, "base_url": "https://u:pw1@h/v1"}}
    second = {"timeout_multiplier": 2, "install_only": False, "agent": {"env": {"LAB_API_KEY": "sk-second"}}}
    jobs = job_of(tmp_path / "a", "p", config=first), job_of(tmp_path / "b", "p", config=second)
    job_files(jobs[0], "0.25.0")
    job_files(jobs[1], "0.26.0")
    result = compared(*jobs)
    changes = {each.key: (each.a, each.b) for each in result.config}
    assert list(changes) == ["agent.base_url", "agent.env.LAB_API_KEY", "timeout_multiplier", "harbor.version"]
    assert changes["timeout_multiplier"] == (["1"], ["2"])
    text = markdown(versus_report(result)) + markdown(jobs_report("both", surveyed(tmp_path)))
    assert "sk-" not in text and "pw1" not in text


def test_the_export_of_two_arms_holds_the_later_against_the_earlier_unless_filtered(tmp_path):
    job_of(tmp_path / "z", "p f")
    job_of(tmp_path / "a", "p p", day=1)
    assert "## B: a against A: z\n" in markdown(jobs_report("both", surveyed(tmp_path)))
    assert "against A" not in markdown(jobs_report("both", surveyed(tmp_path, "verdict:pass")))


def test_the_interval_never_rules_out_what_could_be_noise(tmp_path):
    pairing = compared(job_of(tmp_path / "a", "f " * 4), job_of(tmp_path / "b", "p " * 4)).all
    assert (pairing.interval, pairing.p_value) == ((0, 1), 0.125)


def test_sides_that_overlap_are_told(tmp_path):
    job_of(tmp_path / "a", "p f")
    assert compared(tmp_path, job_of(tmp_path / "b", "p p")).on_both_sides == 2
