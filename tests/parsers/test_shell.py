import pytest

from parsers.shell.programs import files_named, only_plans, times_itself, work_in
from parsers.shell.script import parse_script
from parsers.shell.waits import Wait, expected_wait


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("cd /app && sqlite3 db < a.sql > out.sql", {"a.sql"}),
        ('echo "n: $(sqlite3 db < a.sql | wc -l)"; cat b.sql', {"a.sql"}),
        ("diff <(python a.py) <(python b.py)", {"a.py", "b.py"}),
        ("cat a.sql | sqlite3 db", {"a.sql"}),
        ('Q=$(cat a.sql); sqlite3 db "$Q"', {"a.sql"}),
        ("sqlite3 db <<EOF\n.read a.sql\nEOF", {"a.sql"}),
        ("for f in a.sql b.sql; do sqlite3 db < $f; done", {"a.sql", "b.sql"}),
        ("sudo -u me timeout -k 1 5 bash -c './run --fast'", {"run"}),
        ("python -c 'print(self.sql, args.py, q.r, db.sql(x))'", set()),
        ("cat > a.py <<EOF\npython b.py\nEOF", set()),
    ],
)
def test_the_files_that_a_script_runs(script, files):
    assert set().union(*map(files_named, work_in(parse_script(script)))) == files


@pytest.mark.parametrize(
    ("script", "timed"),
    [
        ("time python a.py", True),
        ("time (a; b) | tail", True),
        ("time { a; b; }", True),
        ("/usr/bin/time -f %e ./a", True),
        ("s=$(date +%s); ./a; echo $(($(date +%s) - s))", True),
        ("sqlite3 db '.timer on' '.read a.sql'", True),
        ("python -c 'import time; t = time.perf_counter()'", True),
        ("timeout 60 ./a", False),
        ("echo time to run; ./a --time-limit 3", False),
        ("date; ./a", False),
        ("python -c 'a = datetime.now(); f(); print(datetime.now() - a)'", True),
        ("node -e 'const a = Date.now(); f(); const b = Date.now(); log(b - a)'", True),
        ("./a; echo $SECONDS", True),
        ("python -c 'now = datetime.now(); print(expiry - now)'", False),
        ("python -c 'random.seed(time.time())'", False),
        ("python -c 'print(is_monotonic, timeitems)'", False),
        ("python -c 'x = 1\ntime = 3'", False),
        ("./a --wait $RETRY_SECONDS", False),
        ("echo $(($(date -d 2030-01-01 +%s) - $(date +%s))); ./a", False),
        ("sqlite3 db 'SELECT time FROM t'", False),
    ],
)
def test_whether_it_times_itself(script, timed):
    assert times_itself(parse_script(script)) == timed


@pytest.mark.parametrize(
    ("script", "wait"),
    [
        ("python3 -m pip install -q torch", Wait.INSTALL),
        ("apt-get update", Wait.INSTALL),
        ("make -j4", Wait.BUILD),
        ("wget x", Wait.DOWNLOAD),
        ("sleep 90", Wait.SLEEP),
        ("git -C /app clone --depth 1 https://example.org/a.git", Wait.DOWNLOAD),
        ("curl -fsSL https://example.org/a", Wait.DOWNLOAD),
        ("apt-get -o Acquire::Retries=3 -f install", Wait.INSTALL),
        ("uv pip install x", Wait.INSTALL),
        ("Rscript -e 'install.packages(\"x\")'", Wait.INSTALL),
        ("arm-linux-gnueabi-gcc-12 -c a.c", Wait.BUILD),
        ("python3.12 setup.py build_ext", Wait.BUILD),
        ("./build_all.sh", Wait.BUILD),
        ("xvfb-run -a bash run_build.sh", Wait.BUILD),
        ("python - <<EOF\nsnapshot_download('m')\nEOF", Wait.DOWNLOAD),
        ("python train.py", None),
        ("python -m http.server 80", None),
        ("sqlite3 db 'SELECT count(*) FROM downloads'", None),
        ("sqlite3 db 'SELECT unixepoch(at) FROM trains'", None),
        ("python score.py data/train.csv --epochs 3", None),
        ("python split_train.py", None),
        ("python train_data_stats.py", None),
        ("python build_index.py", None),
        ("python -c '# model.fit(x)\nprint(open(\"download.txt\"))'", None),
        ("python setup.py test", None),
        ("curl -o /dev/null http://localhost:8080/download", None),
        ("git clone /srv/a.git", None),
        ("git commit -m pull", None),
        ("rsync -a a/ b/", None),
        ("dpkg -l", None),
        ("qemu-img info a.img", None),
        ("gcc --version", None),
        ("make test", None),
        ("python constraints.py", None),
    ],
)
def test_expected_waits(script, wait):
    assert expected_wait(parse_script(script).commands[-1]) is wait


def test_limits_background_jobs_and_plans():
    commands = parse_script("timeout 2m ./a & (echo 'EXPLAIN QUERY PLAN'; cat a.sql) | sqlite3 db").commands
    assert (commands[0].limit, commands[0].background, commands[-1].background) == (120, True, False)
    assert only_plans(commands[-1])
    assert not only_plans(parse_script("python -c '# explain the result\nrun()' --explain").commands[0])
    assert not only_plans(parse_script("psql -c 'EXPLAIN ANALYZE SELECT 1'").commands[0])


def test_a_script_that_does_not_parse_says_so():
    assert parse_script("echo 'open").broken
    assert parse_script("$(" * 3000 + "a" + ")" * 3000).broken
