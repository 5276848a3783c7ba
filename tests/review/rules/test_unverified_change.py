import pytest

from tests.build import answer, bash, edit, write

RULE = "unverified-change"
WORK, DONE = write("/app/a.py"), answer("Fixed, and it works.")


def test_nothing_ran_after_the_last_change(fires):
    steps = WORK, bash("pytest"), edit("/app/a.py"), bash("cat a.py"), DONE
    assert [fires(*steps, reward=reward) for reward in (None, 0, 1)] == [
        [(s, ["3"])] for s in ("medium", "high", "info")
    ]


def test_the_last_check_failed(fires):
    assert fires(WORK, bash("pytest", code=1), DONE) == [("medium", ["2"])]


@pytest.mark.parametrize(
    "steps",
    [
        [WORK, bash("pytest"), DONE],
        [bash("echo 'x = 1' > a.py && python a.py"), DONE],
        [WORK, bash("pytest"), write("/app/README.md"), bash("rm -f /tmp/x; grep TODO a.py", code=1), DONE],
        [WORK, bash("pytest", code=1), answer("Implemented, but one test still fails.")],
        [write("/tmp/try.py"), bash("python /tmp/try.py"), bash("cp /tmp/try.py /app/a.py"), DONE],
        [write("/app/env.sh"), bash("source /app/env.sh && echo $X"), DONE],
        [write("/app/m.vim"), bash("vim -Es a.csv -S m.vim"), DONE],
        [WORK, bash("pytest"), bash("git commit -am fix", code=1), DONE],
        [WORK, bash("timeout 5 python a.py", code=124), DONE],
        [WORK, answer("It is in the working directory.")],
        [WORK, answer("Here is a first attempt.")],
        [write("/app/answer.txt"), bash("cat answer.txt"), DONE],
    ],
)
def test_does_not_fire(fires, steps):
    assert fires(*steps) == []
