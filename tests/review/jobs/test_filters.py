import pytest

from parsers.files.text import InputError
from tests.jobs import run, surveyed
from tests.losses import raised


@pytest.fixture
def job(tmp_path):
    run(
        tmp_path / "job",
        "sort",
        1,
        model="qwen3:35b",
        config={"environment": {"type": "modal"}, "timeout_multiplier": 2.0},
    )
    run(tmp_path / "job", "sort-logs", 0, config={"environment": {"type": "modal-gpu"}})
    run(tmp_path / "job", "quota", None, **raised("ApiRateLimitError", 'said "slow down"'))
    return tmp_path


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("cause:wrong", "sort-logs"),
        ("party:provider", "quota"),
        ("is:lost -is:unscored", "sort-logs"),
        ("config:environment.type=modal", "sort"),
        ("CONFIG:Environment.Type:MODAL", "sort sort-logs"),
        ("environment.type=modal-gpu", "sort-logs"),
        ("config:environment.type=unset", "quota"),
        ("config:gpu", "sort-logs"),
        ("timeout_multiplier=2.0", "sort"),
        ("verdict:unscored", "quota"),
        ("environment.type!=modal", "quota sort-logs"),
        ("task:sort", "sort sort-logs"),
        ("task=sort", "sort"),
        ("test_total", "sort-logs"),
        ("“wrong output in”", "sort-logs"),
        ('error:"said slow down"', "quota"),
        ("qwen3:35b", "sort"),
    ],
)
def test_what_a_filter_leaves(job, text, tasks):
    survey = surveyed(job, text)
    survey.filter_for(text).check(lambda: survey.everything)
    assert " ".join(sorted(row.task for row in survey.rows)) == tasks


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("caus:wrong", "unknown filter key caus; did you mean cause?"),
        ("-verdit=fail", "did you mean verdict?"),
        ("enviroment.type:modal", "did you mean environment.type?"),
        ("config:type=modal", "unknown config key type; did you mean environment.type?"),
        ("cause:wrong-ouput", "did you mean wrong-output?"),
        ("rule:lop", "did you mean loop?"),
        ("known:x", "the settings have none"),
        ("is:revewed", "did you mean reviewed?"),
    ],
)
def test_a_mistake_is_refused_with_a_suggestion(job, text, message):
    survey = surveyed(job)
    with pytest.raises(InputError) as refusal:
        survey.filter_for(text).check(lambda: survey.everything)
    assert message in str(refusal.value)
