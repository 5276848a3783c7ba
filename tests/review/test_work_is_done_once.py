from unittest.mock import patch

from parsers.layouts import HARBOR
from review import causes
from review.facts import workspace
from review.jobs.scan import scan
from review.store.settings import Settings
from tests.build import trialdesk
from tests.samples import sample


def counting(owner, name):
    return patch.object(owner, name, wraps=getattr(owner, name))


def test_a_report_replays_the_files_and_finds_the_cause_once(tmp_path):
    trialdesk("scan", sample("2kFgcpe").parent.parent)  # Its neighbours' rows are then cached.
    with counting(workspace, "replay") as replay, counting(causes, "cause_of_loss") as cause_of_loss:
        assert trialdesk("show", sample("2kFgcpe")).returncode == 0
    assert (replay.call_count, cause_of_loss.call_count) == (1, 1)


def test_a_row_reads_its_record_once():
    for _ in ("cold", "cached"):
        with counting(HARBOR, "read_record") as read_record:
            (row,) = scan([sample("2kFgcpe")], Settings())
        assert (row.error, read_record.call_count) == (None, 1)
