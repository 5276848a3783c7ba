"""How a message names the parts of a query."""

from sqlglot import exp

from parsers.files.text import one_line
from review.sql.graph import Graph, Node
from review.sql.shape import Block
from review.text.english import capital


def subject(block: Block) -> str:
    """A block at the start of a sentence. A name from the query keeps its case."""
    return capital(block.title) if block.role == "final" else block.title


def node_name(node: Node, graph: Graph) -> str:
    """With its alias, where the name alone would fit two nodes."""
    has_namesake = any(each is not node and each.source.name == node.source.name for each in graph.nodes)
    if has_namesake and len(node.path) == 1:
        return f"{node.label} (as {node.source.alias})"
    return node.label


def excerpt(node: exp.Expr) -> str:
    return one_line(node.sql(comments=False), 70)
