"""A story as pi's session file."""

import json
from typing import Any

from scripts.demo_runs.stamps import digest, iso, jitter, millis, unique_id
from scripts.demo_runs.stories import PROVIDER, Job, Step

Json = dict[str, Any]

_SYSTEM_TOKENS = 1400
_CHARACTERS_A_TOKEN = 3
_TOKENS_A_SECOND = 45
_CACHE_BLOCK = 64


class Session:
    """Its clock and its context move on with each step that is played."""

    def __init__(self, job: Job, seed: str, prompt: str, started_at: float) -> None:
        self.now = started_at
        self.input_tokens = self.cached_tokens = self.output_tokens = 0
        self.path = f"agent/pi/sessions/{iso(started_at).replace(':', '-').replace('.', '-')}.jsonl"
        self._job, self._seed = job, seed
        self._context = _SYSTEM_TOKENS + _tokens(prompt)
        self._cached = 0
        self._last_id: str | None = None
        self._entries: list[Json] = [
            {"type": "session", "version": 3, "id": unique_id(seed), "timestamp": iso(started_at), "cwd": "/app"}
        ]
        self._add({"role": "user", "content": [_text(prompt)]}, self.now)

    def play(self, step: Step) -> None:
        call = _call(step, f"call_{digest(self._next_seed(), 8)}")
        self._reply(step, call)
        if call:
            self.now += step.secs + jitter(self._next_seed()) / 50
            if step.returns:
                self._result(step, call)

    def text(self) -> str:
        return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in self._entries)

    def _reply(self, step: Step, call: Json | None) -> None:
        content = _content(step, call)
        message: Json = {"role": "assistant", "content": content, "provider": PROVIDER, "model": self._job.model}
        if step.error:
            tokens = 0
            message |= {"usage": {"input": 0, "output": 0}, "stopReason": "error", "errorMessage": step.error}
        else:
            tokens = step.tokens or _tokens(json.dumps(content))
            message |= {"usage": self._spend(tokens), "stopReason": self._stop_reason(tokens, call)}
        requested_at = self.now
        self.now += 0.5 + jitter(self._next_seed()) + tokens / _TOKENS_A_SECOND
        self._add(message, requested_at)

    def _stop_reason(self, tokens: int, call: Json | None) -> str:
        if tokens >= self._job.max_tokens:
            return "length"
        return "toolUse" if call else "stop"

    def _spend(self, tokens: int) -> Json:
        usage = {"input": self._context - self._cached, "output": tokens, "cacheRead": self._cached}
        self.input_tokens += self._context
        self.cached_tokens += self._cached
        self.output_tokens += tokens
        self._cached = self._context - self._context % _CACHE_BLOCK
        self._context += tokens
        return usage

    def _result(self, step: Step, call: Json) -> None:
        output = _output(step)
        self._context += _tokens(output)
        message = {"role": "toolResult", "toolCallId": call["id"], "toolName": call["name"]}
        self._add({**message, "content": [_text(output)], "isError": bool(step.code)}, self.now)

    def _add(self, message: Json, began_at: float) -> None:
        entry_id = digest(f"entry {self._next_seed()}", 8)
        entry = {"type": "message", "id": entry_id, "parentId": self._last_id, "timestamp": iso(self.now)}
        self._entries.append({**entry, "message": {**message, "timestamp": millis(began_at)}})
        self._last_id = entry_id

    def _next_seed(self) -> str:
        return f"{self._seed} {len(self._entries)}"


def _content(step: Step, call: Json | None) -> list[Json]:
    blocks: list[Json] = []
    if step.think:
        blocks.append({"type": "thinking", "thinking": step.think})
    if step.say:
        blocks.append(_text(step.say))
    if call:
        blocks.append(call)
    return blocks


def _call(step: Step, call_id: str) -> Json | None:
    def to(tool: str, **arguments: object) -> Json:
        return {"type": "toolCall", "id": call_id, "name": tool, "arguments": arguments}

    if step.bash:
        return to("bash", command=step.bash)
    if step.read:
        return to("read", path=step.read)
    if step.write:
        return to("write", path=step.write, content=step.text)
    if step.edit:
        return to("edit", path=step.edit, edits=[{"oldText": step.old, "newText": step.new}])
    return None


def _output(step: Step) -> str:
    if step.write:
        return f"Successfully wrote {len(step.text)} bytes to {step.write}"
    if step.edit:
        return f"Successfully replaced 1 block(s) in {step.edit}."
    if step.code:
        return f"{step.out}\n\nCommand exited with code {step.code}"
    return step.out


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _tokens(text: str) -> int:
    return len(text) // _CHARACTERS_A_TOKEN
