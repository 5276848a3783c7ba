"""`trialdesk export --format notes` and `trialdesk import`, between reviewers who each have a copy of a job."""

import json
import re
import shutil
from pathlib import Path

import pytest

from parsers.trial import load_trial
from review.review import notebook_for
from review.store.notes import Note
from review.store.settings import Settings
from tests.build import START, bash, review_of, session_file, trial_folder, trialdesk
from tests.review.store.test_note_owners import begun, finish, finished, stored_by_the_first_release
from tests.samples import ROOT, RUNS, sample


class Reviewer:
    def __init__(self, folder, trial):
        self.store, self.trial, self._sent = folder / "notes", trial, 0

    @property
    def book(self):
        return notebook_for(load_trial(self.trial), Settings(notes_dir=self.store))

    @property
    def said(self):
        return self.book.read()

    @property
    def texts(self):
        return [note.text for note in self.said.notes]

    @property
    def files(self):
        return {path: path.read_bytes() for path in self.store.rglob("*")}

    def edit(self, text):
        self.book.save(Note(text, id=self.said.notes[0].id))

    def sends(self, *options):
        self._sent += 1
        file = self.store.with_name(f"sent-{self._sent}.json")
        done = trialdesk("export", self.trial, "--format", "notes", "-o", file, "--notes-dir", self.store, *options)
        assert done.returncode == 0, done.stderr
        return file

    def imports(self, file, *options):
        """It checks that a repeat writes nothing."""
        done = trialdesk("import", file, "--notes-dir", self.store, *options)
        files = self.files
        assert trialdesk("import", file, "--notes-dir", self.store, *options).returncode == done.returncode == 0
        assert self.files == files
        return done.stdout


@pytest.fixture
def three(tmp_path):
    trial = trial_folder(tmp_path / "job/t__1", bash("env", out="DB_PASSWORD=Falcon_2031x"), reward=0, id="result-1")
    return [Reviewer(tmp_path / name, shutil.copytree(trial, tmp_path / name / "job/t__1")) for name in "abc"]


def test_all_that_a_release_stored_arrives_before_its_trials_do(tmp_path):
    a, b = Reviewer(tmp_path / "a", RUNS), Reviewer(tmp_path / "b", sample("2kFgcpe"))
    shutil.copytree(ROOT / "tests/released/3490bdf/notes", a.store)
    sent = a.sends()
    assert str(ROOT) not in sent.read_text() and "tests/cases" not in sent.read_text()
    assert "0 changed, 0 removed, 0 already here, 0 conflicts" in b.imports(sent)
    a.trial = b.trial
    assert b.said == a.said and a.said.marks and a.said.cause and len(a.said.notes) > 1


def test_edits_and_deletions_follow_in_any_order_and_through_a_third(three):
    a, b, c = three
    a.book.save(Note("first"))
    a.book.set("verdict", "PASS")
    first = a.sends()
    a.edit("second")
    a.book.set("verdict", "")
    second = a.sends()
    assert "first" not in second.read_text() and "PASS" not in second.read_text()
    assert "added to t__1: a note: first\n" in c.imports(first)
    b.imports(second)
    assert "0 added, 0 changed, 0 removed, 0 already here, 2 older than yours" in b.imports(first)
    told = c.imports(b.sends())
    assert "changed in t__1: a note\n  was:    first\n  now:    second\n" in told
    assert "removed in t__1: the verdict\n  was:    PASS\n" in told
    assert [(each.texts, each.said.verdict) for each in three] == [(["second"], "")] * 3


@pytest.mark.parametrize("mine_is_later", [False, True])
def test_my_own_value_stands_until_i_take_theirs(three, mine_is_later):
    a, b, _ = three
    for each, cause in [(b, "gave-up"), (a, "task-broken")][:: -1 if mine_is_later else 1]:
        each.book.set("cause", cause)
        each.book.set("title", f"it is {cause}")
        each.book.set("reviewed", "yes")
    sent = a.sends()
    told = b.imports(sent)
    assert "t__1: the cause\n  yours:  gave-up\n  theirs: task-broken\n" in told
    assert "1 already here, 2 conflicts" in told and b.said.cause == "gave-up"
    b.imports(sent, "--take", re.search(r"--take (\w+)\n", told)[1])
    assert (b.said.cause, b.said.title) == ("task-broken", "it is gave-up")
    assert "2 already here, 1 conflict." in a.imports(b.sends())
    a.book.set("cause", "broken-code")
    b.imports(a.sends())
    assert b.said.cause == "broken-code"


def test_their_edit_or_deletion_of_my_note_is_a_conflict(three):
    a, b, _ = three
    a.book.save(Note("mine"))
    sent = a.sends()
    b.imports(sent)
    b.edit("reworded")
    assert "yours:  mine\n  theirs: reworded" in a.imports(b.sends())
    b.book.delete(b.said.notes[0])
    b.imports(sent)
    assert "theirs: (deleted)" in a.imports(b.sends()) and (a.texts, b.texts) == (["mine"], [])
    a.edit("mine again")
    assert "yours:  (deleted)" in b.imports(a.sends()) and b.texts == []
    b.imports(a.sends(), "--take", "all")
    assert b.texts == ["mine again"]


def test_two_who_take_each_others_value_still_see_a_conflict(three):
    a, b, _ = three
    a.book.set("verdict", "PASS")
    b.book.set("verdict", "UNKNOWN")
    for each, sent in [(a, b.sends()), (b, a.sends())]:
        each.imports(sent, "--take", "all")
    assert "yours:  UNKNOWN\n  theirs: PASS" in a.imports(b.sends())


def test_clearing_a_value_of_ones_own_is_nothing_to_the_other(three):
    a, b, c = three
    a.book.set("verdict", "PASS")
    a.book.set("verdict", "")
    b.book.set("verdict", "UNKNOWN")
    assert "0 conflicts" in b.imports(a.sends(), "--take", "all")
    c.imports(a.sends())
    c.imports(b.sends())
    assert b.said.verdict == c.said.verdict == "UNKNOWN"


def test_secrets_and_my_home_are_hidden_and_do_not_come_back_over_my_words(three, private_home):
    a, b, _ = three
    a.book.save(Note("it used Falcon_2031x"))
    a.book.set("diagnosis", f"see {private_home}/x")
    b.imports(a.sends())
    assert (b.texts, b.said.diagnosis) == (["it used (masked)"], "see ~/x")
    assert "2 already here, 0 conflicts" in a.imports(b.sends(), "--take", "all")
    assert a.texts == ["it used Falcon_2031x"] and "Falcon_2031x" in a.sends("--keep-secrets").read_text()


@pytest.mark.parametrize("session_id", ["unknown", "session-1"])
def test_trials_with_one_session_id_keep_their_notes_apart(tmp_path, session_id):
    first, second = (finished(tmp_path / f"job/t__{n}", session_id) for n in (1, 2))
    for trial, verdict in ((first, "PASS"), (second, "UNKNOWN")):
        Reviewer(tmp_path / "a", trial).book.set("verdict", verdict)
    assert "UNKNOWN" not in Reviewer(tmp_path / "a", first).sends().read_text()
    Reviewer(tmp_path / "b", first).imports(Reviewer(tmp_path / "a", first.parent).sends())
    assert [Reviewer(tmp_path / "b", each).said.verdict for each in (first, second)] == ["PASS", "UNKNOWN"]


def test_lone_transcripts_with_a_placeholder_keep_their_notes_apart(tmp_path):
    paths = [session_file(tmp_path / f"runs/{name}/{name}.jsonl", bash(name), id="unknown") for name in ("ls", "pwd")]
    for path in paths:
        Reviewer(tmp_path / "a", path).book.set("title", path.stem)
    sent = Reviewer(tmp_path / "a", tmp_path / "runs").sends()
    assert "path_sha256" not in sent.read_text()
    assert "2 added" in Reviewer(tmp_path / "b", None).imports(sent)
    moved = [path.rename(tmp_path / f"{n}.jsonl") for n, path in enumerate(paths)]
    assert [Reviewer(tmp_path / "b", path).said.title for path in moved] == ["ls", "pwd"]


def test_a_note_on_a_copy_shows_on_the_copy_and_on_its_trial(tmp_path):
    trial = finished(tmp_path / "runs/job/t__1", "unknown")
    copy = Path(shutil.copy(trial / "agent/s.jsonl", tmp_path / "runs"))
    Reviewer(tmp_path / "a", copy).book.save(Note("on the copy"))
    b = Reviewer(tmp_path / "b", copy)
    b.imports(Reviewer(tmp_path / "a", tmp_path / "runs").sends())
    assert b.texts == Reviewer(tmp_path / "b", trial).texts == ["on the copy"]


def test_a_note_that_may_be_another_trials_is_left_out_and_named(tmp_path):
    stored_by_the_first_release("unknown", {"text": "whose?"})
    done = trialdesk("export", finished(tmp_path / "job/t__1", "unknown"), "--format", "notes")
    assert "whose?" not in done.stdout and "a note on t__1 was left out: it may be another trial's" in done.stderr


def test_a_note_on_an_earlier_attempt_stays_one(tmp_path):
    a, b = (Reviewer(tmp_path / name, tmp_path / "job/t__1") for name in "ab")
    begun(a.trial)
    a.book.save(Note("before the retry"))
    finish(begun(a.trial, "session-2", START + 10**9), "result-2", START + 10**9)
    b.imports(a.sends())
    assert b.said == a.said and b.said.notes[0].earlier_attempt


def changed(file, change):
    document = json.loads(file.read_text())
    change(document["trials"][0])
    file.write_text(json.dumps(document))
    return file


def test_a_label_under_another_key_does_not_hide_mine(three):
    a, b, _ = three
    b.book.set("verdict", "UNKNOWN")
    a.book.set("verdict", "PASS")
    b.imports(changed(a.sends(), lambda trial: trial["keys"].pop(0)))
    assert b.said.verdict == "UNKNOWN"


def test_a_hostile_file_writes_only_notes_and_prints_only_text(three):
    a, b, _ = three
    a.book.save(Note("x"))

    def spoil(trial):
        trial["keys"][0], trial["trial"] = "../../\ud800out", "\x1b]0;t\x07\n0 added"
        trial["records"][0].update(text="\x1b[2J\ud800\r0 added", at="2999-12-31T23:59:59.9999Z", earlier_key="../x")

    told = b.imports(changed(a.sends(), spoil))
    assert told.splitlines()[:2] == ["added to 0 added: a note: \ufffd", "        | 0 added"]
    assert [bool(re.fullmatch(r"\w{32}\.jsonl", path.name)) for path in b.files] == [True]
    assert sorted(path.name for path in b.store.parent.iterdir()) == ["job", "notes"]


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"value": "MAYBE"}, "trial 1, record 2: the verdict can't be MAYBE"),
        ({"value": 1}, "value is missing, or has the wrong type"),
        ({"kind": "note", "text": "", "tags": []}, "its id does not fit a note"),
        ({"kind": "rating"}, "there is no kind rating"),
        ({"at": "yesterday"}, "must be times"),
        ({"replaces": [1]}, "replaces has an item of the wrong type"),
        ({"earlier_attempt": True}, "only a note"),
    ],
)
def test_a_bad_record_changes_nothing(three, wrong, said):
    a, b, _ = three
    a.book.save(Note("fine"))
    a.book.set("verdict", "PASS")
    file = changed(a.sends(), lambda trial: trial["records"][1].update(wrong))
    refused = trialdesk("import", file, "--notes-dir", b.store)
    assert refused.returncode == 1 and said in refused.stderr and not b.store.exists()


def test_a_bad_file_or_option_changes_nothing(three, monkeypatch):
    a, b, _ = three
    a.book.save(Note("fine"))
    whole = a.sends().read_text()
    for text, options, said in [
        (whole[:-9], [], "is not a whole file"),
        (a.book.path.read_text(), [], "is not a whole file"),
        ("[" * 10**5, [], "is not a whole file"),
        (whole.replace('"format": 1', '"format": 2'), [], "needs a later trialdesk"),
        (whole, ["--take", "mine"], "has no conflict mine"),
        (whole, ["--notes-dir", b.trial / "notes"], "is inside a trial"),
        (whole + " " * 2**20, [], "larger than the limit of 1 MB"),
    ]:
        monkeypatch.setattr("review.sharing.sent_file.MAX_SIZE", 2**20)
        Path("sent.json").write_text(text)
        assert said in trialdesk("import", "sent.json", "--notes-dir", b.store, *options).stderr
    assert not b.store.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_may_have_been_saved_on_windows(three, encoding):
    a, b, _ = three
    a.book.save(Note("naïve 猫\n😀"))
    sent = a.sends()
    sent.write_text(sent.read_text().replace('Z"', '+00:00"'), encoding, newline="\r\n")
    b.imports(sent)
    a.edit("naïve 猫\n😀!")
    assert "1 changed" in b.imports(a.sends()) and "1 older" in b.imports(sent)
    assert b.texts == ["naïve 猫\n😀!"]


def test_it_replaces_an_earlier_export_and_no_other_data(three):
    a, _, _ = three
    a.book.save(Note("fine"))
    for file, code in [(a.sends(), 0), (a.book.path, 1), (a.trial / "notes.json", 1)]:
        assert trialdesk("export", a.trial, "--format", "notes", "-o", file).returncode == code
    assert review_of(a.trial, notes_dir=a.store).notes
