"""Each fact about a trial, decided once. `review.case` gathers them."""
