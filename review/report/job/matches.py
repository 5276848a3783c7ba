"""A search's matches as a document."""

from review.jobs.row import Row
from review.jobs.search import MAX_HITS_PER_TRIAL, Searched
from review.report.document import Bullets, Document, Para, Strong, Words

_MOST_SHOWN = 3


def trial_matches(row: Row, searched: Searched) -> Document:
    hits = searched.hits
    items: list[Words] = [[Strong(f"{hit.place}:", "accent"), f" {hit.excerpt}"] for hit in hits[:_MOST_SHOWN]]
    if more := len(hits[_MOST_SHOWN:]):
        items.append(f"and {'at least ' if len(hits) == MAX_HITS_PER_TRIAL else ''}{more} more")
    return [Para([Strong(row.trial), "  ", Strong(row.change, row.bucket), f"  {row.job or ''}"]), Bullets(items)]
