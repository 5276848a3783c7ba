"""Moving about in a trial: flagged calls, evidence, search and filters."""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial

from parsers.files.text import printable
from parsers.model import Call, Child, Step
from review.board.search import excerpt_in
from review.text.english import counted
from tui.screens.trial.view import FINDINGS, NOTES, REPORT, SQL, TRAJECTORY, VERIFIER, TrialView
from tui.work import Job

_MOST_COPIED = 1 << 20


class TrialNavigation(TrialView):
    def go_to(self, place: int) -> None:
        if self.trajectory:
            self.trajectory.reveal(place)
            self.action_tab(TRAJECTORY)

    def go_to_call(self, number: str) -> None:
        if self.review and number in self.review.context.places:
            self.go_to(self.review.context.places[number])

    def action_flagged(self, direction: int) -> None:
        place = self.trajectory.next_stop(direction) if self.trajectory else None
        if place is None:
            self.tell("No call is flagged.")
        else:
            self.go_to(place)

    def action_follow_up(self) -> None:
        call = self.trajectory.call if self.trajectory and self.tab == TRAJECTORY else None
        follow_up = self.review.follow_ups.get(call.n) if self.review and call else None
        if self.review and follow_up:
            self._go_to_step(lambda step: step is follow_up.step)
        else:
            self.tell("This is not a long call with a follow-up.")

    def action_open(self) -> None:
        finding, placed = self.findings.selected, self.notes.selected
        if self.tab == TRAJECTORY and self.trajectory and self.trajectory.toggle():
            self.redraw()
        elif self.tab == FINDINGS and finding and finding.calls:
            self.go_to_call(finding.flagged[0].n)
        elif self.tab == FINDINGS and finding and self.review:
            if finding.rule == "verifier-timeout" or not self.review.context.steps:
                self.action_tab(VERIFIER)
            else:
                self.go_to(0 if finding.quote else len(self.review.context.steps) - 1)
        elif self.tab == NOTES and placed and placed.first:
            self.go_to_call(placed.first.n)
        else:
            self.action_zoom()

    async def action_search(self) -> None:
        from tui.dialogs.prompt import Prompt

        def submit(text: str) -> None:
            self.search_text = text
            self.show_detail()
            if text and self.rows() is not None:
                self._search(1, include_current=True)

        where = "in the reasoning, commands and output" if self.rows() is not None else "in this tab"
        await self.app.push_screen(Prompt(f"Search {where}", submit, self.search_text))

    async def action_match(self, direction: int) -> None:
        if not self.search_text:
            await self.action_search()
        elif self.focused is not self.pager:
            self._search(direction, include_current=False)
        elif not self.pager.next_match(direction):
            self.tell(f"No match for {self.search_text} here.")

    async def action_filter(self) -> None:
        from tui.dialogs.chooser import Chooser

        trajectory = self.trajectory
        if trajectory is None:
            return

        def choose(name: str, keep: Callable[[Call], bool] | None) -> None:
            trajectory.set_filter(name, keep)
            self.action_tab(TRAJECTORY)

        def of_tool(tool: str, call: Call) -> bool:
            return call.tool == tool

        tools = Counter(call.tool for call in trajectory.review.trial.calls).most_common()
        choices = [
            ("everything", partial(choose, "", None)),
            ("flagged and long calls", partial(choose, "flagged", trajectory.is_flagged)),
            ("errors", partial(choose, "errors", lambda call: call.failed or call.state == "open")),
            *((f"{tool} ({counted(n, 'call')})", partial(choose, tool, partial(of_tool, tool))) for tool, n in tools),
        ]
        await self.app.push_screen(Chooser("Show", choices))

    def action_copy(self, output: bool) -> None:
        def copied(text: str) -> None:
            self.app.copy_to_clipboard(printable(text[:_MOST_COPIED]))
            self.tell(
                f"Copied {counted(min(len(text), _MOST_COPIED), 'character')}." if text else "There is nothing to copy."
            )

        self.start("copy", lambda job: self._copyable(output), copied)

    def clear_something(self) -> bool:
        """What Esc does before it leaves the trial. False where there was nothing to cancel or clear."""
        trajectory = self.trajectory
        if self.cancel("search") or self.leave_detail():
            return True
        if trajectory and trajectory.range_start:
            trajectory.range_start = None
        elif self.search_text:
            self.search_text = ""
        elif trajectory and trajectory.filter_name:
            trajectory.set_filter("", None)
        else:
            return False
        self.redraw()
        return True

    def _copyable(self, output: bool) -> str:
        review, entry = self.review, self.trajectory.entry if self.trajectory else None
        if review and self.tab == TRAJECTORY and entry:
            item = entry.item
            if isinstance(item, Call):
                return (
                    item.output.read()
                    if output
                    else item.command or json.dumps(item.args, indent=2, ensure_ascii=False)
                )
            return item.task if isinstance(item, Child) else item.text
        if review and self.tab == REPORT:
            from review.report.markdown import markdown

            return markdown(self.tab_document(review, REPORT))
        texts = {
            FINDINGS: self.findings.selected and self.findings.selected.message,
            SQL: review and review.context.submission and review.context.submission.text,
            VERIFIER: review and review.trial.verifier.output,
            NOTES: self.notes.selected and self.notes.selected.note.text,
        }
        return texts.get(self.tab) or ""

    def _go_to_step(self, wanted: Callable[[Step], bool]) -> None:
        steps = self.review.context.steps if self.review else []
        self.go_to(next((index for index, (_, step) in enumerate(steps) if wanted(step)), 0))

    def _search(self, direction: int, include_current: bool) -> None:
        if not (self.review and self.trajectory is not None):
            return
        steps, query = self.review.context.steps, self.search_text
        here = self.trajectory.entry.place if self.trajectory.entry else 0

        def find(job: Job) -> int | None:
            for distance in range(not include_current, len(steps) + 1) if steps else ():
                job.progress(f"Searching… {distance / len(steps):.0%}, esc stops")
                if excerpt_in(steps[place := (here + direction * distance) % len(steps)][1], query):
                    return place
            return None

        self.start(
            "search", find, lambda place: self.tell(f"No match for {query}.") if place is None else self.go_to(place)
        )
