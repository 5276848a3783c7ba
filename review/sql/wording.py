"""The query's own words for its conditions. sqlglot would write other SQL, even in the same dialect."""

from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from typing import Any

from sqlglot import exp
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType

_WORDS = "as_written"


def words_of(node: exp.Expr) -> str | None:
    """Without comments. None for a node that is no whole expression, or that the parser didn't make."""
    words: str | None = node.meta.get(_WORDS)
    return words


@cache
def keeping_words(parser: type[Parser]) -> type[Parser]:
    """A dialect's parser, extended at the rules for a whole expression and for an operand of AND."""

    class KeepingWords(parser):  # type: ignore[valid-type, misc]
        def _parse_disjunction(self) -> exp.Expr | None:
            start = self._index
            return self._with_words(super()._parse_disjunction(), start)

        def _parse_equality(self, *args: Any, **options: Any) -> exp.Expr | None:
            start = self._index
            return self._with_words(super()._parse_equality(*args, **options), start)

        def _with_words(self, node: exp.Expr | None, start: int) -> exp.Expr | None:
            if node:
                node.meta[_WORDS] = _text_of(self._tokens[start : self._index], self.sql)
            return node

    return KeepingWords


def without_subqueries(words: str, tokens: Sequence[Token]) -> str:
    """With `…` between the parentheses of each."""
    kept = ""
    start = depth = 0
    for token, following in zip_longest(tokens, tokens[1:]):
        opens = token.token_type is TokenType.L_PAREN
        if opens and depth:
            depth += 1
        elif opens and following and following.token_type in (TokenType.SELECT, TokenType.WITH):
            kept += f"{words[start : token.end + 1]}…"
            depth = 1
        elif token.token_type is TokenType.R_PAREN and depth:
            depth -= 1
            start = token.start
    return kept + words[start:]


def _text_of(tokens: Sequence[Token], sql: str) -> str:
    """One space stands for whatever lies between two tokens."""
    parts: list[str] = []
    reached = 0
    for token in tokens:
        if parts and token.start > reached:
            parts.append(" ")
        parts.append(sql[max(token.start, reached) : token.end + 1])
        reached = token.end + 1
    return "".join(parts)
