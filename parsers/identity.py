"""What identifies a trial wherever it is moved, and what tells one attempt from the next."""

import hashlib
import os

from parsers.files.body import Body
from parsers.formats.sniff import sniff
from parsers.layouts.base import Record
from parsers.model import Call, Identity, Session, Trial


def identify(session: Session | None, record: Record | None, running: bool) -> Identity:
    session_id = session.id if session else ""
    if record is None:
        return Identity(session_id, session_is_shared=_is_placeholder(session_id))
    regrade = _is_regrade(record)
    # Some agents take their id from the trial's name, so a retry has it too.
    named_for_the_trial = session_id.startswith(f"{record.name}__")
    return Identity(
        session_id=session_id,
        result_id=record.result.id if record.result else "",
        folder_key=_hashed(record.job_id, record.name),
        session_is_shared=bool(session_id) and (regrade or named_for_the_trial or _is_placeholder(session_id)),
        name_is_recorded=record.name_is_recorded,
        may_have_its_source_name=regrade and record.regrades in (None, "", record.name),
        started_at=_attempt_start(session, record, running),
    )


def keys_of(identity: Identity, session: Session | None) -> tuple[str, ...]:
    """Notes are saved under the first key. The others find notes that were saved before it existed."""
    if identity.session_is_shared and identity.name_is_recorded:
        keys = [identity.result_id, identity.folder_key, identity.session_id]
    elif session and not identity.session_id and not identity.folder_key:
        keys = [_hashed(*_opening(session))]
    else:
        keys = [identity.session_id, identity.result_id, identity.folder_key]
    return tuple(dict.fromkeys(key for key in keys if key))


def is_another_attempt(before: Trial, now: Trial) -> bool:
    """Whether what was read from one path earlier has since been replaced, as Harbor does on a retry."""
    old, new = before.identity, now.identity
    if old.session_id and old.session_id != new.session_id:
        return True
    if old.result_id and old.result_id != new.result_id:
        return True
    if old.started_at == new.started_at or new.started_at is None or before.read_at is None:
        return False
    return new.started_at > before.read_at and (old.started_at or 0) < before.read_at


def has_left_its_folder(trial: Trial) -> bool:
    """Whether its folder has been emptied, or taken by a retry, since it was read. It is quick, and reads no steps."""
    if trial.folder is None or trial.transcript is None:
        return False
    if not os.path.exists(trial.transcript):
        return True
    config = trial.folder / trial.files.config
    if trial.read_at and os.path.isfile(config) and os.path.getmtime(config) > trial.read_at:
        return True
    found = sniff(trial.transcript)
    return found is not None and found.id not in ("", trial.identity.session_id)


def _is_placeholder(session_id: str) -> bool:
    """An id that was generated has digits. One without, such as `unknown`, is a word that any trial may have."""
    return bool(session_id) and not any(character.isdigit() for character in session_id)


def _is_regrade(record: Record) -> bool:
    """The harness says so, or it verified a run that it never timed."""
    if record.regrades is not None:
        return True
    return bool(record.result and record.result.verifier_spans and not record.result.agent_spans)


def _attempt_start(session: Session | None, record: Record, running: bool) -> float | None:
    if record.result and record.result.started_at:
        return record.result.started_at
    signs = []
    if session and session.span:
        signs.append(session.span[0])
    # Harbor writes the config as an attempt begins. A copy has a later time, so alone it counts only in a live trial.
    config = record.folder / record.files.config
    if (signs or running) and os.path.isfile(config):
        signs.append(os.path.getmtime(config))
    return min(signs, default=None)


def _opening(session: Session) -> list[str]:
    """Stored notes are under a hash of this, in which each line of stderr is a step."""
    parts = []
    for step in session.steps[:3]:
        if isinstance(step, Call):
            parts.append(step.id)
        elif step.kind == "stderr":
            parts += step.text.split("\n")[:3]
        else:
            parts.append(step.text)
    return parts[:3]


def _hashed(*parts: object) -> str:
    return "trial-" + hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def digest_of_session(session: Session | None) -> str:
    """The same for two copies of a transcript, however each is packed. Empty where it has too little to tell by."""
    if session is None or not (session.calls or session.ending.words):
        return ""
    steps: list[tuple[str, float | None, int, int]] = []
    for step in session.steps:
        if isinstance(step, Call) and step.intent.typed:
            # Its time and output depend on the recording, which a copy may lack.
            steps.append((step.id, None, Body.of("".join(map(str, step.args.values()))).digest, 0))
        elif isinstance(step, Call):
            steps.append((step.id, step.requested_at, Body.of(step.command).digest, step.output.digest))
        elif step.kind != "response":
            steps.append((step.kind, step.at, Body.of(step.text).digest, 0))
    return _hashed(session.id, steps)
